import numpy as np
import pytest
import torch

from hf_lattice import Lexicon
from hf_lattice.lexicon.merging import merge_lexicons
from hf_lattice.models.configuration_cgn import FUSIONS
from hf_lattice.runtime.checkpoints import load_checkpoint
from hf_lattice.tasks import get_task
from hf_lattice.tasks.task import texts_of
from hf_lattice.train.recipe import Recipe
from hf_lattice.train.transfer import transfer
from tests.tiny import PAIRS, SENTENCES, TINY_BERT, WORDS, labelled_batch, sentence, tiny_cgn, tiny_gmn, tiny_lexicon
from tests.train.runs import no_dropout

OTHER = [sentence("张三服用阿司匹林", ("张三", "PER"), ("阿司匹林", "DRUG"))]


def adapted(old, tokenizer, records, lexicon=None, **settings):
    task, recipe = get_task(old.config.model_type), Recipe(model=settings)
    labels, texts = task.labels_in(records), texts_of(records)
    model, tokenizer = transfer(task.name, (old, tokenizer), recipe, lexicon, labels, texts, as_base=False)
    return model.eval(), tokenizer


def loss_of(model, tokenizer):
    return model(**labelled_batch(model, tokenizer)).loss


@pytest.mark.parametrize("encoder", [None, TINY_BERT])
@pytest.mark.parametrize("fusion", FUSIONS)
def test_reordered_labels_and_graphs_change_nothing(fusion, encoder):
    old = tiny_cgn(types=("PER", "LOC"), fusion=fusion, gat_output_heads=2, encoder_config=encoder)
    new = adapted(*old, SENTENCES, graphs=["lattice", "containing", "transition"])
    assert new[0].config.entity_types == ["LOC", "PER"]
    torch.testing.assert_close(loss_of(*new), loss_of(*old))


def test_only_rows_with_the_same_name_are_kept():
    old, tokenizer = tiny_cgn(types=("PER", "LOC"))
    tokenizer.add_words(["阿司匹林"], label="DRUG")
    new, new_tokenizer = adapted(old, tokenizer, OTHER)
    before, after = old.fusion.emit.weight, new.fusion.emit.weight
    assert before.shape == after.shape and torch.equal(after[[0, 5, 6, 7, 8]], before[:5])
    assert not torch.isin(after[1:5], before).any()
    assert (
        torch.equal(new.crf.transitions[5:, 5:], old.crf.transitions[1:5, 1:5]) and not new.crf.transitions[1:5].any()
    )
    assert torch.equal(new.first_layer.weight, old.first_layer.weight)
    assert torch.equal(new.embeddings.weight[: len(tokenizer)], old.embeddings.weight)
    assert new_tokenizer.unk_token_id not in new_tokenizer.encode("阿司匹林") and new_tokenizer.added_words == {
        "阿司匹林": "DRUG"
    }


def test_a_matcher_keeps_its_head_only_for_the_same_labels():
    old = tiny_gmn()
    torch.testing.assert_close(loss_of(*adapted(*old, PAIRS)), loss_of(*old))
    for labels in (["问", "答"], [0.5, 2.0]):
        new, _ = adapted(*old, [pair | {"label": label} for pair, label in zip(PAIRS, labels, strict=False)])
        assert not torch.isin(new.classifier[2].weight, old[0].classifier[2].weight).any()
        assert torch.equal(new.steps[0].values.weight, old[0].steps[0].values.weight)


def test_a_new_word_list_keeps_what_was_known_of_shared_words():
    old = tiny_cgn()
    known = tiny_lexicon()
    tags = [[None, *known.tag_names][tag] for tag in known.tag_ids]
    lexicon = Lexicon(["阿司匹林", *WORDS[::-1]], frequencies=[3, *known.frequencies[::-1]], tags=["a", *tags[::-1]])
    new = adapted(*old, SENTENCES, lexicon)
    assert "阿司匹林" in new[1].lexicon
    torch.testing.assert_close(loss_of(*new), loss_of(*old))


@pytest.mark.parametrize("shared", [40, 3])
def test_new_vectors_are_mapped_into_the_old_space_if_enough_words_are_shared(shared, caplog):
    generator, words = np.random.default_rng(0), [f"词{chr(0x4E00 + at)}" for at in range(50)]
    truth, turn = generator.normal(size=(50, 4)), generator.normal(size=(4, 4))
    old, new = Lexicon(words[:shared], vectors=truth[:shared]), Lexicon(words[::-1], vectors=(truth @ turn)[::-1])
    merged = merge_lexicons(old, new)
    assert merged.words == [*words[:shared], *words[shared:][::-1]]
    vectors = {
        word: merged.vectors[row] for word, row in zip(merged.words, merged.vector_rows, strict=True) if row >= 0
    }
    assert len(vectors) == (50 if shared == 40 else 3) and ("cannot be aligned" in caplog.text) == (shared == 3)
    np.testing.assert_allclose([vectors[word] for word in words[: len(vectors)]], truth[: len(vectors)], atol=0.03)


def test_the_command_fine_tunes_on_other_labels(place):
    place.train("ner", output="base")
    place.corpus("ner", OTHER * 4)
    flags = ["--from", place.folder / "base", "--drop-old-labels", "--epochs", 10]
    metrics = place.train("ner", *flags, *no_dropout("ner"), lexicon=False)
    assert metrics["dev"]["f1"] == 1 and metrics["run"]["from"] == "base"
    assert load_checkpoint(place.folder / "out")[0].config.entity_types == ["DRUG", "PER"]
    assert torch.equal(place.weights()["words.vectors"], place.weights("base")["words.vectors"])

"""A new model and its tokenizer, from a lexicon, a corpus's characters and perhaps a pretrained encoder."""

import logging
from collections.abc import Iterable, Mapping
from itertools import chain

import torch

from hf_lattice.corpora.corpus import Records
from hf_lattice.io.errors import InputError
from hf_lattice.io.pretrained_encoders import load_encoder
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.text_folding import fold_characters
from hf_lattice.models.text_lexicon import Lexicon
from hf_lattice.models.tokenization_lattice import SPECIAL_TOKENS, LatticeTokenizer
from hf_lattice.tasks import get_task, model_class
from hf_lattice.tasks.task import Settings, texts_of
from hf_lattice.train.recipe import Recipe

logger = logging.getLogger(__name__)

ModelAndTokenizer = tuple[LatticePreTrainedModel, LatticeTokenizer]


def lexicon_settings(lexicon: Lexicon) -> dict[str, object]:
    rows, size = (0, 0) if lexicon.vectors is None else lexicon.vectors.shape
    return {
        "lexicon_fingerprint": lexicon.fingerprint,
        "num_words": len(lexicon),
        "num_word_vectors": rows,
        "shared_word_vectors": lexicon.vector_rows is not None,
        "word_vector_size": size,
        "num_word_tags": len(lexicon.tag_names),
    }


def characters_of(texts: Iterable[str], lexicon: Lexicon, fold_digits: bool) -> list[str]:
    seen = set[str]().union(*texts)
    return sorted(set(fold_characters(lexicon.fold_script("".join(seen)), digits=fold_digits)) | {" "})


def extend_vocab(vocab: Mapping[str, int], characters: Iterable[str], size: int) -> dict[str, int]:
    """New characters get the ids from `size` on."""
    new = dict.fromkeys(character for character in characters if character not in vocab)
    return {**vocab, **{character: index for index, character in enumerate(new, size)}}


def assemble(
    task: str, settings: Settings, lexicon: Lexicon, vocab: dict[str, int], tokenizer_settings: Settings
) -> ModelAndTokenizer:
    """A model with fresh weights and its word tables filled, and the tokenizer that agrees with it."""
    spec = get_task(task)
    pad, unk, cls, sep = (vocab[str(tokenizer_settings.get(name, token))] for name, token in SPECIAL_TOKENS.items())
    encoder, limit = settings.get("encoder_config") or {}, None
    size = max(max(vocab.values()) + 1, encoder.get("vocab_size", 0))
    tokens = {"vocab_size": size, "special_token_ids": [pad, cls, sep], "unk_token_id": unk}
    settings = {**settings, **lexicon_settings(lexicon), **tokens}
    if encoder:
        settings["encoder_config"] = encoder | {"vocab_size": size}
        limit = encoder.get("max_position_embeddings", 512)
        limit = min(limit, tokenizer_settings.get("model_max_length", limit))
        tokenizer_settings = {**tokenizer_settings, "model_max_length": limit}
    config = model_class(task).config_class(**settings | spec.model_settings(settings, tokenizer_settings, limit))
    model = model_class(task)(config)
    if model.words is not None:
        model.words.fill(lexicon)
    return model, LatticeTokenizer(lexicon, vocab, **{**tokenizer_settings, **spec.tokenizer_settings(config)})


def new_model(
    task: str, recipe: Recipe, lexicon: Lexicon, records: Records, texts: Iterable[str] = ()
) -> ModelAndTokenizer:
    """Its labels are the records', and its characters are theirs and those of `texts`."""
    spec = get_task(task)
    settings = spec.with_labels(spec.labels_in(records), recipe.model, spec.corpus_settings(records))
    characters = characters_of(chain(texts_of(records), texts), lexicon, recipe.tokenizer.get("fold_digits", False))
    if recipe.encoder is not None:
        return _on_encoder(task, recipe, settings, lexicon, characters)
    vocab = extend_vocab({}, [*SPECIAL_TOKENS.values(), *characters, *lexicon.characters], 0)
    if lexicon.character_vectors is not None:
        settings.setdefault("embedding_size", lexicon.character_vectors.shape[1])
    model, tokenizer = assemble(task, settings, lexicon, vocab, recipe.tokenizer)
    if lexicon.character_vectors is not None:
        table = model.get_input_embeddings().weight.detach()
        size = min(table.shape[1], lexicon.character_vectors.shape[1])
        vectors = torch.tensor(lexicon.character_vectors[:, :size]).float()
        table[[vocab[character] for character in lexicon.characters], :size] = vectors * (table.std() / vectors.std())
    return model, tokenizer


def _on_encoder(
    task: str, recipe: Recipe, settings: Settings, lexicon: Lexicon, characters: list[str]
) -> ModelAndTokenizer:
    pretrained, theirs = load_encoder(str(recipe.encoder))
    specials = {name: getattr(theirs, name) for name in SPECIAL_TOKENS}
    table = pretrained.get_input_embeddings().weight.detach()
    known = {token: index for token, index in theirs.get_vocab().items() if index < len(table)}
    if not set(specials.values()) <= known.keys():
        raise InputError("not a BERT-like encoder: it lacks a padding, unknown, [CLS] or [SEP] token", recipe.encoder)
    vocab = extend_vocab(known, characters, len(table))
    if 2 * (new := len(vocab) - len(known)) > len(characters):
        logger.warning(
            "%s lacks %d of the corpus's %d characters; is it a Chinese model?", recipe.encoder, new, len(characters)
        )
    left_out = ("_name_or_path", "dtype", "id2label", "label2id", "architectures")
    encoder = {key: value for key, value in pretrained.config.to_dict().items() if key not in left_out}
    tokenizer_settings = {**recipe.tokenizer, **specials, "model_max_length": theirs.model_max_length}
    model, tokenizer = assemble(task, {**settings, "encoder_config": encoder}, lexicon, vocab, tokenizer_settings)
    grown = table[theirs.unk_token_id].repeat(model.config.vocab_size, 1)
    grown[: len(table)] = table
    pretrained.set_input_embeddings(torch.nn.Embedding.from_pretrained(grown))
    weights = pretrained.state_dict()
    model.encoder.load_state_dict({name: weights[name] for name in model.encoder.state_dict()})
    return model, tokenizer

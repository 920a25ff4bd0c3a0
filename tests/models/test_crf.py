"""The oracle writes out every tag sequence."""

import itertools
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_lattice.models.cgn_labels import BioView
from hf_lattice.models.layers_crf import CRF

LABELS = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))
LETTERS, LABEL_OF = "obiesBIES", [0, 1, 2, 2, 1, 3, 4, 4, 3]
BIO = BioView(LABELS)


def sequences(length):
    every = itertools.product(range(9), repeat=length)
    return [tags for tags in every if re.fullmatch("(o|s|S|bi*e|BI*E)*", "".join(LETTERS[tag] for tag in tags))]


def path_scores(emissions, transitions, paths):
    return torch.stack(
        [
            sum(emissions[at, tag] for at, tag in enumerate(tags))
            + sum(transitions[move] for move in itertools.pairwise([0, *tags, 0]))
            for tags in paths
        ]
    )


def draw(seed, length, padding):
    torch.manual_seed(seed)
    crf = CRF(types=2).double()
    torch.nn.init.normal_(crf.transitions)
    emissions = (3 * torch.randn(1, length + padding, 9, dtype=torch.double)).requires_grad_()
    is_char = torch.arange(length + padding)[None] < length
    return crf, emissions, is_char, is_char[:, :, None] | (torch.arange(9) == 0)


@given(st.integers(0, 999), st.integers(1, 4), st.integers(0, 2), st.data())
def test_the_loss_and_its_gradient_equal_brute_force(seed, length, padding, data):
    crf, emissions, is_char, allowed = draw(seed, length, padding)
    paths = sequences(length)
    labels = [data.draw(st.sampled_from([LABEL_OF[tag], -100])) for tag in data.draw(st.sampled_from(paths))]
    agrees = [all(label in (-100, LABEL_OF[tag]) for label, tag in zip(labels, tags, strict=True)) for tags in paths]
    scores = path_scores(emissions[0], crf.transitions, paths)
    expected = scores.logsumexp(0) - scores[torch.tensor(agrees)].logsumexp(0)
    loss = crf.loss(emissions, allowed, BIO.gold_tags(torch.tensor([labels + [-100] * padding]), is_char))[0]
    torch.testing.assert_close(loss, expected)
    inputs = (emissions, crf.transitions)
    torch.testing.assert_close(torch.autograd.grad(2 * loss, inputs), torch.autograd.grad(2 * expected, inputs))


@given(st.integers(0, 999), st.integers(1, 4), st.integers(0, 2))
def test_decoding_and_span_probabilities_equal_brute_force(seed, length, padding):
    crf, emissions, _, allowed = draw(seed, length, padding)
    paths = sequences(length)
    chances = path_scores(emissions[0].detach(), crf.transitions.detach(), paths).softmax(0)
    best, decoded = paths[chances.argmax()], crf.decode(emissions, allowed)
    assert decoded.tags[0].tolist() == [*best, *[0] * padding]
    for copies in (1, 40):
        assert crf.decode(emissions.expand(copies, -1, -1), allowed).tags.tolist() == decoded.tags.tolist() * copies
    assert BIO.logits(decoded.tags, decoded.marginals).argmax(2)[0, :length].tolist() == [LABEL_OF[tag] for tag in best]
    for start, end in itertools.combinations(range(length + 1), 2):
        expected = sum(
            chance for chance, tags in zip(chances, paths, strict=True) if tags[start:end] == best[start:end]
        )
        found = (decoded.opening[0, start] + decoded.steps[0, start + 1 : end].sum()).exp()
        assert found.item() == pytest.approx(expected.item(), abs=1e-5)


def test_unknown_labels_are_summed_over_and_left_unchanged():
    crf, emissions, is_char, allowed = draw(0, 5, 0)
    labels = torch.tensor([[-100, 1, -100, 2, -100]])
    paths = sequences(5)
    scores = path_scores(emissions[0], crf.transitions, paths)
    agrees = torch.tensor([LABEL_OF[tags[1]] == 1 and LABEL_OF[tags[3]] == 2 for tags in paths])
    torch.testing.assert_close(
        crf.loss(emissions, allowed, BIO.gold_tags(labels, is_char))[0],
        scores.logsumexp(0) - scores[agrees].logsumexp(0),
    )
    assert labels.tolist() == [[-100, 1, -100, 2, -100]]
    assert crf.loss(emissions, allowed, BIO.gold_tags(torch.full((1, 5), -100), is_char)).item() == pytest.approx(
        0, abs=1e-12
    )


@given(st.lists(st.sampled_from([-101, -100, 0, 1, 2, 3, 4]), min_size=1, max_size=8))
def test_even_illegal_labels_give_a_finite_loss(labels):
    crf, emissions, is_char, allowed = draw(0, len(labels), 1)
    assert crf.loss(emissions, allowed, BIO.gold_tags(torch.tensor([[*labels, -100]]), is_char)).isfinite()


@pytest.mark.parametrize("strength", [0.0, 5.0, 60_000.0])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_emissions_that_favour_an_illegal_sequence_give_a_legal_one(strength, dtype):
    crf, allowed = CRF(types=2), torch.ones(1, 510, 9, dtype=torch.bool)
    emissions = (strength * torch.eye(9)[[0, 2, 6] * 170][None]).to(dtype).requires_grad_()
    decoded = crf.decode(emissions, allowed)
    assert re.fullmatch("(o|s|S|bi*e|BI*E)*", "".join(LETTERS[tag] for tag in decoded.tags[0]))
    assert decoded.opening.isfinite().all() and decoded.steps.isfinite().all()
    loss = crf.loss(emissions, allowed, BIO.gold_tags(torch.tensor([[3, 4, 1] * 170]), allowed[:, :, 0]))
    assert loss.isfinite() and all(
        grad.isfinite().all() for grad in torch.autograd.grad(loss, (emissions, crf.transitions))
    )


@pytest.mark.parametrize("length", [1, 4])
def test_the_marginals_and_their_gradient_equal_brute_force(length):
    crf, emissions, _, allowed = draw(0, length, 1)
    paths, weights = sequences(length), torch.randn(length, 9, dtype=torch.double)
    scores = path_scores(emissions[0], crf.transitions, paths)
    expected = torch.einsum("p,ptk->tk", scores.softmax(0), torch.eye(9).double()[torch.tensor(paths)])
    loss, marginals = crf.loss_and_marginals(emissions, allowed, torch.arange(9) == 0)
    torch.testing.assert_close(marginals[0, :length], expected)
    inputs = (emissions, crf.transitions)
    torch.testing.assert_close(
        torch.autograd.grad((marginals[0, :length] * weights).sum() + loss[0], inputs),
        torch.autograd.grad((expected * weights).sum() - scores.log_softmax(0)[0], inputs),
    )


@given(st.integers(0, 999), st.sampled_from([0.0, 0.3, 3.0]))
def test_pruning_with_many_types_keeps_the_best_path(seed, spread):
    torch.manual_seed(seed)
    crf = CRF(types=33)
    torch.nn.init.normal_(crf.transitions, std=spread)
    emissions, allowed = 3 * torch.randn(2, 6, 133), torch.ones(2, 6, 133, dtype=torch.bool)
    allowed[0, 2] = torch.arange(133) == 6  # Inside an entity, so no closed tag is left.
    transitions = crf.legal_transitions().detach()
    for scores, path in zip(
        emissions.masked_fill(~allowed, -torch.inf), crf.decode(emissions, allowed).tags, strict=True
    ):
        best = transitions[0] + scores[0]
        for row in scores[1:]:
            best = (best[:, None] + transitions).amax(0) + row
        torch.testing.assert_close(
            path_scores(scores, transitions, [path.tolist()])[0], (best + transitions[:, 0]).max()
        )

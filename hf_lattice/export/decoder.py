"""`CRF.decode` written in ONNX, since tracing would unroll its loops for one length.

A node costs about as much to start as to run here, so the loops hold as few as they can. One Scan takes Viterbi's
maxima and both directions of the sums together, and a second walks back along the best path.
"""

import numpy as np
import onnx
from onnx import numpy_helper, parser

from hf_lattice.models.layers_crf import _FLOOR

OPSET = 18

# `best` is [1, tags, batch], so that adding the [to, from, 1] scores and then the emissions needs no reshaping.
# `sums` is [direction, batch, tags], in double precision and rescaled at each step, as in PyTorch.
_DECODER = f"""
<ir_version: 8, opset_import: ["" : {OPSET}]>
decoder (float[batch, tokens, n] emissions, bool[batch, tokens, n] allowed, float[n, n] transitions,
         float entity_bias = {{0}})
    => (int64[batch, tokens] tags, float[batch, tokens] opening, float[batch, tokens] steps)
<
    int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}}, int64[1] last = {{-1}},
    int64[1] far = {{-9223372036854775807}}, int64 first = {{0}}, int64 second = {{1}},
    float floor = {{{_FLOOR}}}, float never = {{-inf}}
>
{{
    count = Shape<start = 2>(emissions)
    size = Squeeze(count)
    every_tag = Range(first, size, second)
    is_outside = Equal(every_tag, first)
    nothing = Constant<value = float {{0}}>()
    four = Constant<value = int64 {{4}}>()
    phase = Mod(every_tag, four)
    continues = Greater(phase, second)
    opens_nothing = Or(is_outside, continues)
    biases = Where(opens_nothing, nothing, entity_bias)
    biased = Add(emissions, biases)
    peaks = ReduceMax(biased, two)
    lowered = Sub(biased, peaks)
    floored = Max(lowered, floor)
    masked = Where(allowed, floored, never)
    relative = Transpose<perm = [1, 0, 2]>(masked)
    by_tag = Transpose<perm = [1, 2, 0]>(masked)
    emitted = Unsqueeze(by_tag, one)
    incoming = Transpose(transitions)
    incoming_columns = Unsqueeze(incoming, two)

    exact_relative = Cast<to = 11>(relative)
    weights = Exp(exact_relative)
    rightward = Unsqueeze(weights, one)
    leftward = Slice(rightward, last, far, zero, last)
    both_weights = Concat<axis = 1>(rightward, leftward)
    exact_transitions = Cast<to = 11>(transitions)
    factors = Exp(exact_transitions)
    right_factors = Unsqueeze(factors, zero)
    left_factors = Transpose<perm = [0, 2, 1]>(right_factors)
    both_factors = Concat<axis = 0>(right_factors, left_factors)

    # Each sequence has an O before it and after it.
    batch = Shape<end = 1>(emissions)
    outside = ConstantOfShape<value = int64[1] {{0}}>(batch)
    certain = Cast<to = 11>(is_outside)
    sums_shape = Concat<axis = 0>(two, batch, count)
    first_sums = Expand(certain, sums_shape)
    start = Where(is_outside, nothing, never)
    start_column = Unsqueeze(start, one)
    best_shape = Concat<axis = 0>(one, count, batch)
    first_best = Expand(start_column, best_shape)

    last_best, last_sums, reaching, arriving = Scan(first_best, first_sums, emitted, both_weights) <
        num_scan_inputs = 2,
        body = onward (best, sums, emission, weight) => (next_best, next_sums, reached, arrived) {{
            paths = Add(best, incoming_columns)
            reached = ReduceMax<keepdims = 0>(paths, one)
            next_best = Add(reached, emission)
            arrived = MatMul(sums, both_factors)
            weighted = Mul(arrived, weight)
            next_sums = LpNormalization<p = 1>(weighted)
        }}
    >
    best_by_tag = Add(reaching, by_tag)
    best_scores = Transpose<perm = [0, 2, 1]>(best_by_tag)
    first_tag, path = Scan(outside, best_scores) <
        num_scan_inputs = 1, scan_input_directions = [1], scan_output_directions = [1],
        body = back (later, scores) => (tag, kept) {{
            entering = Gather(incoming, later)
            choices = Add(entering, scores)
            tag = ArgMax<axis = 1, keepdims = 0>(choices)
            kept = Identity(tag)
        }}
    >

    from_left = Gather<axis = 1>(arriving, first)
    reversed = Gather<axis = 1>(arriving, second)
    from_right = Slice(reversed, last, far, zero, last)
    beta = Mul(from_right, weights)
    joint = Mul(from_left, beta)
    outside_row = Unsqueeze(outside, zero)
    all_but_last = Slice(path, zero, last, zero)
    preceding = Concat<axis = 0>(outside_row, all_but_last)
    outgoing = Gather(factors, preceding)
    leaving = Mul(outgoing, beta)
    chosen = Unsqueeze(path, two)
    tags = Transpose(path)
    SHARES
}}
"""

_LOG_SHARE = """
    {name}_shares = LpNormalization<p = 1>({of})
    {name}_share = GatherElements<axis = 2>({name}_shares, chosen)
    {name}_exact = Log({name}_share)
    {name}_column = Cast<to = 1>({name}_exact)
    {name}_by_token = Squeeze({name}_column, two)
    {name} = Transpose({name}_by_token)
"""


def decoder() -> onnx.ModelProto:
    """From `emissions`, `allowed` and the legal `transitions` to the `tags`, `opening` and `steps` of `Decoded`."""
    shares = _LOG_SHARE.format(name="opening", of="joint") + _LOG_SHARE.format(name="steps", of="leaving")
    return parser.parse_model(_DECODER.replace("SHARES", shares))


def append_decoder(model: onnx.ModelProto, transitions: np.ndarray) -> None:
    """Makes a graph whose outputs are `emissions` and `allowed` give the decoder's outputs instead."""
    tail = decoder().graph
    model.graph.node.extend(tail.node)
    model.graph.initializer.extend(tensor for tensor in tail.initializer if tensor.name != "entity_bias")
    model.graph.initializer.append(numpy_helper.from_array(transitions, "transitions"))
    model.graph.input.append(tail.input[-1])  # entity_bias
    del model.graph.output[:]
    model.graph.output.extend(tail.output)

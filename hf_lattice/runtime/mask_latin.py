"""Names and addresses in Latin letters, of which a model of Chinese finds only a part."""

import re
from collections.abc import Iterable, Iterator

from hf_lattice.runtime.mask_findings import BY_SHAPE, Finding

_SURNAME = (
    "wang|li|zhang|liu|chen|yang|huang|zhao|wu|zhou|xu|zhu|hu|guo|gao|lin|luo|zheng|liang|xie|tang|feng|deng|cao|peng|"
    "zeng|xiao|tian|dong|yuan|yu|jiang|cai|du|ye|cheng|su|wei|lu|ding|shen|yao|cui|zhong|tan|liao|jia|xia|fang|zou|"
    "meng|qin|qiu|yin|xue|yan|chan|wong|cheung|leung|lau|lam|lee|ng|tsai|hsu|chang|kim|nguyen"
)
_GIVEN_NAME = (
    "aaron|adam|alan|alex|alice|allen|amanda|amy|andrew|andy|angela|anna|annie|ben|betty|bob|brian|bruce|carol|charles|"
    "chris|cindy|daisy|daniel|david|diana|edward|ella|emily|emma|eric|eva|fiona|frank|gary|george|grace|helen|henry|"
    "iris|ivy|jack|james|jane|jason|jeff|jennifer|jenny|jerry|jessica|jessie|jim|jimmy|joe|john|judy|julia|karen|kate|"
    "kelly|ken|kevin|laura|leo|lily|linda|lisa|lucas|lucy|maggie|maria|mary|mia|michael|michelle|mike|nancy|nick|"
    "nicole|olivia|paul|peter|rachel|richard|robert|ryan|sam|sandy|sarah|simon|sophia|sophie|stella|steve|steven|susan|"
    "thomas|tim|tina|tom|tony|tracy|victor|vincent|vivian|wendy|william|zoe"
)
_NAME = re.compile(rf"(?:(?:{_SURNAME})[ /,].*|.* (?:{_SURNAME})|(?:{_GIVEN_NAME})(?: .*)?)", re.IGNORECASE)
_WORD = r"(?!(?:Hi|Hello|Dear|Mr|Mrs|Ms|Miss|Dr|To|Tel|Name|From|HR|QQ|ID)\b)[A-Z][A-Za-z'-]{1,20}"
_WORDS = re.compile(
    rf"\b(?P<title>(?:Mrs?|Ms|Miss|Dr)\.? ?)?(?P<words>{_WORD}(?:(?:[ /·]|(?<!\w{{5}}), ?){_WORD}){{0,3}})\b", re.ASCII
)
_STREET = r"\b(?:Road|Street|Avenue|Lane|Drive|Boulevard|Rd|St|Ave|Blvd)\b"
_PART = r"(?!\d{7})(?:[A-Z\d#][\w#/'-]{0,20}|of)"
_ADDRESS = re.compile(
    rf"(?<![\w#/'-])(?=.{{0,20}}\d)(?:{_PART}(?:, ?| |(?<=No)\. ?)){{2,12}}{_STREET}"
    rf"(?:\.?(?:, ?| ){_PART}(?![\w:：@])){{0,14}}",
    re.ASCII,
)


def in_latin_letters(text: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Street addresses, and capitalised words that follow a title, or hold a common name or a part of a found one."""
    named = {at for span in findings if span.label == "PER" for at in range(span.start, span.end)}
    for run in _WORDS.finditer(text):
        if run["title"] or _NAME.fullmatch(run["words"]) or not named.isdisjoint(range(*run.span("words"))):
            yield Finding(*run.span("words"), "PER", BY_SHAPE)
    yield from (Finding(*match.span(), "ADDRESS", BY_SHAPE) for match in _ADDRESS.finditer(text))

"""Binary dictionaries and vector files that are not read, known by their first bytes or their names."""

import re
from pathlib import Path

from hf_lattice.io.errors import InputError
from hf_lattice.io.text_files import FilePath

_AS_TEXT = "export it as text, for example with imewlconverter (深蓝词库转换)"
_UNPACK = "unpack it and name the file inside"
_SIGNATURES = {
    rb"\x40\x15\0\0[DE]CS": f"a Sogou cell dictionary (.scel); {_AS_TEXT}",
    rb"SGPU": f"a Sogou dictionary backup; {_AS_TEXT}",
    rb"mschxudp": f"a Microsoft Pinyin phrase file; {_AS_TEXT}",
    rb"\xba\x16\x4f\x2f": "a fastText model (.bin); give its .vec file instead",
    rb"\x80[\x02-\x05].{0,40}gensim": "a pickled gensim model; write its vectors with `save_word2vec_format`",
    rb"\x93NUMPY": "a NumPy array, which holds no words; write the words and vectors in word2vec's text format",
    rb"BZh\d1AY&SY": "compressed with bzip2 (.bz2); run bunzip2 on it first",
    rb"\xfd7zXZ": "compressed with xz; run unxz on it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; run unzstd on it first",
    rb".{257}ustar(\x0000|  \0)": f"a tar archive (.tar or .tar.gz); {_UNPACK}",
    rb"PK\x03\x04": f"a zip archive; {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7z archive; {_UNPACK}",
    rb"Rar!\x1a": f"a RAR archive; {_UNPACK}",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file; save it as xlsx, CSV or plain text",
    rb"PAR1\x15": "a Parquet file; save it as text",
    rb'.{4}\0{4}\{"': "a safetensors file, such as a built lexicon; `train --lexicon` takes one of those",
    rb"%PDF-": "a PDF file; copy its text into a plain file",
}
_INPUT_METHODS = {".qpyd": "QQ", ".qcel": "QQ", ".bdict": "Baidu", ".bcd": "Baidu", ".uwl": "Ziguang"}


def binary_format(start: bytes, path: FilePath) -> str | None:
    """What a file that starts with these bytes is and what to do with it, if its format is not read."""
    suffix = Path(path).suffix.lower()
    if suffix in _INPUT_METHODS and b"\0" in start:
        return f"a {_INPUT_METHODS[suffix]} input method's dictionary ({suffix}); {_AS_TEXT}"
    return next((text for signature, text in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def refuse_binary(start: bytes, path: FilePath) -> None:
    if description := binary_format(start, path):
        raise InputError(f"is {description}", path)

"""The unit vectors that search retrieves with: a matcher's own, or a sentence-transformers model's."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hf_lattice.models.text_encoder import ADDED_WORDS_FILE
from hf_lattice.models.text_lexicon import LEXICON_FILE
from hf_lattice.runtime.locating import GRAPH_FILE, LAYERS_FILE, WEIGHTS_FILE, ModelFiles
from hf_lattice.runtime.matcher import Matcher

_UNRELATED = (
    *("怎么修改收货地址", "明天北京会下雨吗", "这道菜要放多少盐", "孩子几岁可以上小学", "电脑开不了机了"),
    *("唐朝是哪一年建立的", "帮我放一首轻音乐", "感冒了吃什么药", "去机场坐几号线", "合同到期后怎么续签"),
)


class MatcherVectors:
    """
    Attributes:
        cosine_range: The cosines of unrelated texts, and of a text with itself.
        fingerprint: Of all that decides the vectors.
    """

    cosine_range = (0.0, 1.0)

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, files, digest = matcher, ModelFiles(matcher.name), hashlib.sha256()
        names = (WEIGHTS_FILE, LAYERS_FILE, GRAPH_FILE, LEXICON_FILE, ADDED_WORDS_FILE, "tokenizer.json")
        for file in filter(None, map(files.find, names)):
            digest.update(file.read_bytes())
        self.fingerprint = digest.hexdigest()

    def __call__(self, texts: Sequence[str], *, queries: bool = False) -> np.ndarray:
        """A long text has the vector of its start. Its terms come from all of it."""
        return self._matcher.embed(text.strip()[: self._matcher.settings.max_length] for text in texts)


class Embedder:
    """The same for a sentence-transformers model, with the prompts that its config names."""

    def __init__(self, name: str, device: str | None = None) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ModuleNotFoundError as error:
            advice = 'in the project\'s folder, pip install ".[embedder]"'
            raise ImportError(f"an embedder needs {error.name}: {advice}") from error
        self._model = SentenceTransformer(name, device=device)
        self._lock = threading.Lock()  # A fast tokenizer changes its own settings on each call.
        cosines = self(_UNRELATED, queries=True) @ self(_UNRELATED).T
        unrelated = float(cosines[~np.eye(len(cosines), dtype=bool)].mean())
        self.cosine_range = (unrelated, max(float(cosines.diagonal().mean()), unrelated + 1e-3))

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self._model.prompts, self._model.default_prompt_name, self._model)).encode())
        for weight in self._model.state_dict().values():
            digest.update(weight.float().cpu().numpy().tobytes())
        return digest.hexdigest()

    def __call__(self, texts: Sequence[str], *, queries: bool = False) -> np.ndarray:
        # The library's own choice would stop at an empty "document" prompt, which it adds to every model.
        names = ("query",) if queries else ("document", "passage", "corpus")
        name = next(filter(self._model.prompts.get, names), self._model.default_prompt_name)
        encode = self._model.encode_query if queries else self._model.encode_document
        encodable = [text.encode(errors="replace").decode() for text in texts]
        with self._lock:
            vectors = encode(encodable, prompt_name=name, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

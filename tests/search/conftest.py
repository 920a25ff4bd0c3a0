from tests.runtime.conftest import cli, matcher  # noqa: F401

FAQ = [
    {"id": "repay", "text": "怎么还款", "similar": ["如何还钱", "在哪里还款"], "answer": "见账单页"},
    {"id": 7, "text": "怎么提高额度", "answer": "按时还款"},
    "忘记密码怎么办",
]


def ids(results):
    return [result["id"] for result in results]

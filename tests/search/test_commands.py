import csv


def test_an_index_is_built_changed_and_searched(cli, tmp_path):
    faq, more, index = tmp_path / "faq.csv", tmp_path / "more.txt", tmp_path / "index"
    faq.write_text("id,问题,答案\na,怎么还款,见账单\nb,额度多少,见额度页\n", "utf-8")
    more.write_text("忘记密码\n\n怎么还款\n", "utf-8")
    cli("index", faq, "--output", index)
    best = {"id": "a", "text": "怎么还款", "score": 1, "answer": "见账单"}
    assert cli("search", "--index", index, "怎么还款", "--top", 1) == [{"query": "怎么还款", "results": [best]}]
    assert "already holds an index" in cli.fails("index", more, "--output", index)
    cli("index", more, "--output", index, "--add", "--remove", "a")
    lines = cli("search", "--index", index, "--input", more, "--threshold", 1)
    assert [[result["id"] for result in line["results"]] for line in lines] == [[0], [], [1]]
    assert "no entry with the id 'a'" in cli.fails("index", "--output", index, "--remove", "a")
    assert "top must be 1 or more" in cli.fails("search", "--index", index, "好", "--top", 0)
    assert "`hf-lattice index` builds an index" in cli.fails("search", "--index", tmp_path, "好")
    assert "is also the input" in cli.fails(
        "search", "--index", index, "好", "--output", index / "index.safetensors", "--overwrite"
    )


def test_a_changed_answer_replaces_the_old_one_and_removals_add_up(cli, tmp_path):
    faq, index = tmp_path / "faq.csv", tmp_path / "index"
    faq.write_text("问题,答案\n保修多久,一年\n怎么寄修,找客服\n哪里有门店,见官网\n", "utf-8")
    cli("index", faq, "--output", index)
    saved = (index / "index.safetensors").read_bytes()
    cli("index", faq, "--output", index, "--add")
    assert (index / "index.safetensors").read_bytes() == saved
    faq.write_text("问题,答案\n保修多久,两年\n", "utf-8")
    assert "give --overwrite" in cli.fails("index", faq, "--output", index, "--add")
    cli("index", faq, "--output", index, "--add", "--overwrite", "--remove", 1, "--remove", 2)
    (line,) = cli("search", "--index", index, "保修多久", "--threshold", 0)
    assert line["results"] == [{"id": 0, "text": "保修多久", "score": 1, "answer": "两年"}]


def test_a_table_of_results_has_a_row_for_a_query_with_none(cli, tmp_path):
    (tmp_path / "queries.csv").write_text("id,text\nq1,怎么开发票\nq2,\n", "utf-8")
    cli("index", "examples/data/faq.tsv", "--output", tmp_path / "index")
    flags = ["--input", tmp_path / "queries.csv", "--top", 1, "--output", tmp_path / "found.csv"]
    cli("search", "--index", tmp_path / "index", *flags)
    rows = list(csv.DictReader((tmp_path / "found.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["result_id"], row["result_score"]) for row in rows] == [("q1", "10", "1.0"), ("q2", "", "")]


def test_rank_needs_no_model(cli, tmp_path):
    (tmp_path / "texts.txt").write_text("明天会下雨吗\n如何还款\n", "utf-8")
    assert [row["line"] for row in cli("rank", "怎么还款", "--candidates", tmp_path / "texts.txt")] == [2, 1]

import subprocess
import sys

import pytest

from hf_lattice.tasks import TASK_NAMES, get_task, model_class


@pytest.mark.parametrize(("model_type", "name"), TASK_NAMES.items())
def test_a_task_is_found_by_its_name_or_its_model_type(model_type, name):
    task = get_task(name)
    assert task is get_task(model_type) and task.name == name
    assert model_class(name).config_class.model_type == task.model_type == model_type


def test_an_unknown_task_is_refused():
    with pytest.raises(ValueError, match="the task is ner or match, not 'pos'"):
        get_task("pos")


def test_what_prediction_needs_of_the_tasks_imports_nothing_heavy():
    code = "import sys, hf_lattice.tasks.corpora, hf_lattice.tasks.task; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "hf_lattice.tasks" in loaded and not {"torch", "transformers", "datasets"} & set(loaded)

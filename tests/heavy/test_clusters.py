"""Beyond one process. No script here imports tokenizer_compat."""

import json

import pytest

from ..checkpoints import variant
from ..support import from_file, ids, run_python

pytestmark = pytest.mark.heavy

TEXT = "the cat"
MAP = """
import json, sys, datasets, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
tokenizer.add_tokens(["kuća", "međa"])
tokenizer.decode([1, 2])
mapped = datasets.Dataset.from_dict({"text": [sys.argv[2]] * 8}).map(lambda row: tokenizer(row["text"]), num_proc=2)
print(json.dumps([list(mapped["input_ids"]), mapped._fingerprint]))
"""
LOADER = """
import json, sys, torch, transformers

class Rows(torch.utils.data.Dataset):
    def __init__(self):
        self.source, self.text = sys.argv[1:]
        self.pickled = transformers.AutoTokenizer.from_pretrained(self.source)

    def __len__(self):
        return 2

    def __getitem__(self, i):
        return (self.pickled if i else transformers.AutoTokenizer.from_pretrained(self.source)).encode(self.text)

if __name__ == "__main__":
    print(json.dumps(list(torch.utils.data.DataLoader(Rows(), None, num_workers=2, multiprocessing_context="spawn"))))
"""
RAY = """
import json, sys, ray
source, text = sys.argv[1:]

def encode(row):
    import transformers
    return {"ids": json.dumps(transformers.AutoTokenizer.from_pretrained(source).encode(row["text"]))}

ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1",
         runtime_env={"env_vars": {"TOKENIZER_COMPAT": "1"}})
rows = ray.data.from_items([{"text": text}] * 2).map(encode).take_all()
ray.shutdown()
print("result", json.dumps([json.loads(row["ids"]) for row in rows]))
"""


@pytest.fixture
def source(tmp_path):
    """Every release loads this wrongly."""
    return variant(tmp_path / "model", "gpt2", edit=lambda spec: spec["pre_tokenizer"].update(add_prefix_space=True))


def test_datasets_map_and_its_fingerprint(source):
    first, second, original = (json.loads(run_python(MAP, source, TEXT, TOKENIZER_COMPAT=on).stdout) for on in "110")
    assert first[0] == [ids(from_file(source), TEXT)] * 8 != original[0]
    assert first[1] == second[1] != original[1]


def test_a_spawned_data_loader(source, tmp_path):
    (tmp_path / "app.py").write_text(LOADER)
    done = run_python(tmp_path / "app.py", source, TEXT, TOKENIZER_COMPAT="1")
    assert json.loads(done.stdout) == [ids(from_file(source), TEXT)] * 2


def test_ray_data_with_the_variable_in_runtime_env(source, tmp_path):
    # Without this file, Ray asks the clouds' metadata services where it runs, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    local = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    done = run_python(RAY, source, TEXT, **local)
    assert json.loads(done.stdout.rsplit("result", 1)[1]) == [ids(from_file(source), TEXT)] * 2

"""Fine-tunes a matcher in a plain loop. Start it with `accelerate launch` for several GPUs.

python examples/accelerate_loop.py CHECKPOINT PAIRS OUTPUT
"""

import sys

import torch
from accelerate import Accelerator
from transformers import AutoModel, AutoTokenizer, DataCollatorWithPadding

from hf_lattice import PairPreprocessor, load_corpus

checkpoint, path, output = sys.argv[1:]
accelerator = Accelerator()
tokenizer = AutoTokenizer.from_pretrained(checkpoint, trust_remote_code=True)
model = AutoModel.from_pretrained(checkpoint, trust_remote_code=True)

pairs = load_corpus(path)
rows = pairs.map(PairPreprocessor(tokenizer), batched=True, remove_columns=pairs.column_names)
loader = torch.utils.data.DataLoader(rows, batch_size=32, shuffle=True, collate_fn=DataCollatorWithPadding(tokenizer))
model, optimizer, loader = accelerator.prepare(model.train(), torch.optim.AdamW(model.parameters(), lr=1e-4), loader)
for batch in loader:
    accelerator.backward(model(**batch).loss)
    optimizer.step()
    optimizer.zero_grad()

if accelerator.is_main_process:
    accelerator.unwrap_model(model).save_pretrained(output)
    tokenizer.save_pretrained(output)

"""Prints reference.jsonl: the tokens and the start of the vector that the reference libraries give each text.

    pip install 'tokenizers<1' onnxruntime
    python reference.py tokenizer.json model.onnx > reference.jsonl

tokenizer.json is the model's own, and model.onnx is its export in Xenova/all-MiniLM-L6-v2.
"""
import json
import sys

import numpy
import onnxruntime
from tokenizers import Tokenizer

TEXTS = [
    "",
    "scrape a website",
    "Which tables does the database have?",
    "getHTTPStatus list_pull_requests kubectl-rollout v2.10.3",
    "Crème brûlée, Ångström, İstanbul, Straße, ΣΟΦΌΣ",
    "Удалить папку и её файлы",
    "查询火车余票 カタカナ がぎ 한국어",
    "tab\tnew\nline\r\nnull\0 soft\u00adhyphen zero\u200bwidth no\u00a0break \ufffd \x85 \u2028end",
    "a+b=c $5 ^x `y` |z| ~/path <tag> € © “quotes” — ﬁ ＦＵＬＬ 😀 x😀y",
    "x" * 100 + " " + "y" * 101,
    "Read the whole of a file as text, and say what went wrong if it cannot be read. " * 5,
]

tokenizer = Tokenizer.from_file(sys.argv[1])
tokenizer.no_padding()
tokenizer.enable_truncation(64)
model = onnxruntime.InferenceSession(sys.argv[2])
for text in TEXTS:
    tokens = numpy.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": tokens, "attention_mask": numpy.ones_like(tokens), "token_type_ids": numpy.zeros_like(tokens)}
    vector = model.run(None, inputs)[0][0].mean(axis=0)
    vector /= numpy.linalg.norm(vector)
    print(json.dumps({"text": text, "tokens": tokens[0].tolist(), "vector": [round(float(x), 6) for x in vector[:24]]}))

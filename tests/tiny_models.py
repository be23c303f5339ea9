"""Small models with tokenizers of their own, so that no test downloads one."""

import re
import string

import torch
import transformers as t
from tokenizers.pre_tokenizers import ByteLevel

SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 48}


def make_model(architecture, sentences, folder):
    words = sorted({word for sentence in sentences for word in re.findall(r"\w\w+", sentence)})
    letters = sorted(set("".join(sentences) + string.ascii_letters + string.punctuation) - {" "})
    if architecture == "xlm-roberta":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *letters, *(f"▁{word}" for word in words), "<mask>"]
        tokenizer = t.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
        config = t.XLMRobertaConfig(**SIZES, max_position_embeddings=130, type_vocab_size=1)
    elif architecture == "gpt2":
        vocabulary = {piece: i for i, piece in enumerate(["<|endoftext|>", *sorted(ByteLevel.alphabet())])}
        tokenizer = t.GPT2Tokenizer(vocab=vocabulary, merges=[])
        config = t.GPT2Config(n_embd=32, n_layer=3, n_head=4, n_positions=128, bos_token_id=0, eos_token_id=0)
    else:
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters), *words]
        kind = t.DistilBertTokenizer if architecture == "distilbert" else t.BertTokenizer
        tokenizer = kind(vocab={piece: i for i, piece in enumerate(pieces)}, do_lower_case=False)
        config = {
            "bert": t.BertConfig(**SIZES, max_position_embeddings=128),
            "ernie": t.ErnieConfig(**SIZES, max_position_embeddings=128, use_task_id=True),
            "distilbert": t.DistilBertConfig(dim=32, n_layers=3, n_heads=4, hidden_dim=48, max_position_embeddings=128),
        }[architecture]
    config.vocab_size, config.initializer_range = len(tokenizer), 0.2
    torch.manual_seed(0)
    t.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)

"""LLVM's disassembler, the one behind llvm-objdump, called in this process so that a probe costs microseconds."""

import ctypes
import re
from dataclasses import dataclass
from functools import lru_cache

LIBRARY = "libLLVM-22.so"
WORD = re.compile(r"(,? +)((?:\[(?:\[[^\]]*\]|[^\]])*\]|\([^)]*\)|[^ ,])+)")
MNEMONIC = re.compile(r"^(?:exp |export )?\w+")  # No comma follows an export's target, so it goes with the mnemonic.
COMMENT = re.compile(r" ?/\*.*?\*/")
LEADING_MODIFIER = re.compile(r"\w+:.*|gds|glc|slc|dlc|nv|scale_offset|scc|sc[01]|nt|lds|clamp")


@dataclass
class Text:
    """One instruction as LLVM prints it."""

    mnemonic: str
    operands: list[str]
    modifiers: list[str]
    size: int
    is_padded: bool  # Two spaces follow the mnemonic.


class Disassembler:
    def __init__(self, chip: str, half: int = 0) -> None:
        """Of two instructions that are issued together, it reads the one at index `half`."""
        self.half = half
        llvm = ctypes.CDLL(LIBRARY)
        for part in ("TargetInfo", "Target", "TargetMC", "Disassembler"):
            getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
        llvm.LLVMCreateDisasmCPU.restype = ctypes.c_void_p
        self.context = ctypes.c_void_p(
            llvm.LLVMCreateDisasmCPU(b"amdgcn-amd-amdhsa", chip.encode(), None, 0, None, None)
        )
        self.decode = llvm.LLVMDisasmInstruction
        pointer, string, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_uint64
        self.decode.argtypes = [pointer, string, size, size, string, size]
        self.buffer = ctypes.create_string_buffer(1024)

    @lru_cache(maxsize=4096)  # noqa: B019 (a disassembler lives as long as the process)
    def __call__(self, bits: int) -> Text | None:
        size = self.decode(self.context, bits.to_bytes(20, "little"), 20, 0, self.buffer, len(self.buffer))
        if not size:
            return None
        line = COMMENT.sub("", self.buffer.value.decode().split(";")[0].strip())
        line = line.split(" :: ")[self.half]
        mnemonic = MNEMONIC.findall(line)[0]
        text = Text(mnemonic, [], [], size, line.startswith("  ", len(mnemonic)))
        for index, (separator, word) in enumerate(WORD.findall(line[len(mnemonic) :])):
            is_operand = "," in separator or (index == 0 and not LEADING_MODIFIER.fullmatch(word))
            (text.operands if is_operand else text.modifiers).append(word)
        return text

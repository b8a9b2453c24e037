"""Plants a fault of each kind that a shipped check looks for. Each function returns the new text, or None."""

import re

MOVE = "$vgpr0 = V_MOV_B32_e32 0, implicit $exec"


def _once(pattern, replacement, text):
    planted, count = re.subn(pattern, replacement, text, count=1)
    return planted if count else None


def _join_of_a_skip(text):
    """The position of a restore that is the first instruction of a block which a skip jumps to."""
    for restore in re.finditer(
        r"\n  bb\.(\d+)\b.*\n(?:    (?:successors|liveins).*\n|  \n)*(?=    \$exec(?:_lo)? = S_OR_B)", text
    ):
        start = text.rfind("\nbody:", 0, restore.start())
        if f"S_CBRANCH_EXECZ %bb.{restore[1]}," in text[start : restore.start()]:
            return restore.end()
    return None


def block_prologue(text):
    at = _join_of_a_skip(text)
    return at and f"{text[:at]}    {MOVE}\n{text[at:]}"


def scc_clobber(text):
    clobber = "    $vcc_hi = S_ADD_I32 0, 1, implicit-def dead $scc\n"
    return _once(r"(?=    S_CBRANCH_SCC[01] %bb\.\d+, implicit (?:killed )?\$scc)", clobber, text)


def undefined_register(text):
    return _once(
        r"(\nbody: +\|\n  bb.*\n(?:    (?:successors|liveins).*\n|  \n)*)", r"\1    S_NOP 0, implicit $vgpr600\n", text
    )


def exposed_without_skip(text):
    send = r"\1\2\3    S_SENDMSG 1, implicit $exec, implicit $m0\n"
    skip = r"(S_AND_SAVEEXEC.*\n)    S_CBRANCH_EXECZ.*\n(  \n  bb.*\n)((?:    (?:successors|liveins).*\n|  \n)*)"
    return _once(skip, send, text)


def successors(text):
    return _once(r"    S_CBRANCH_\w+ %bb.*\n(?=  \n  bb)", "", text)


ALL = [block_prologue, scc_clobber, undefined_register, exposed_without_skip, successors]

"""Writes a pass's edits into the text of LLVM IR.

The editor in ir/edit applies the edits that rules ask for, in steps that serve both MIR and LLVM IR. It leaves to this
package what is special to LLVM IR, such as its syntax, debug records, globals and verifier.
"""

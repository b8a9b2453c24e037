"""Writes a pass's edits into the text of MIR.

The editor in ir/edit applies the edits that rules ask for, in steps that serve both MIR and LLVM IR. It leaves to this
package what is special to MIR, such as its syntax, implicit operands, liveness and YAML fields.
"""

"""How kernels become machine code. Nothing here is imported until a kernel is called."""

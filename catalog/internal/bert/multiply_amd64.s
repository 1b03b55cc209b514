#include "textflag.h"

// STEP adds the products of one row of w with the three rows of x, which are in Y12 to Y14.
#define STEP(row, a, b, c) \
	VMOVUPS     (row)(AX*1), Y15; \
	VFMADD231PS Y15, Y12, a; \
	VFMADD231PS Y15, Y13, b; \
	VFMADD231PS Y15, Y14, c

// STORE adds up the lanes of each of four sums, and writes them to a row of out. low is a's lower half.
#define STORE(a, b, c, d, low, slice) \
	VHADDPS      b, a, a; \
	VHADDPS      d, c, c; \
	VHADDPS      c, a, a; \
	VEXTRACTF128 $1, a, X15; \
	VADDPS       X15, low, low; \
	MOVQ         slice(DI), AX; \
	VMOVUPS      low, (AX)(SI*4)

// func multiplyVectors(out, x *[3][]float32, w *float32, rows, columns, stride int)
TEXT ·multiplyVectors(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ x+8(FP), AX
	MOVQ 0(AX), R8
	MOVQ 24(AX), R9
	MOVQ 48(AX), R10
	MOVQ w+16(FP), R11
	MOVQ columns+32(FP), CX
	SHLQ $2, CX
	MOVQ stride+40(FP), DX
	SHLQ $2, DX
	XORQ SI, SI             // the row of w

tile:
	LEAQ   (R11)(DX*1), R12
	LEAQ   (R12)(DX*1), R13
	LEAQ   (R13)(DX*1), BX
	VXORPS Y0, Y0, Y0
	VXORPS Y1, Y1, Y1
	VXORPS Y2, Y2, Y2
	VXORPS Y3, Y3, Y3
	VXORPS Y4, Y4, Y4
	VXORPS Y5, Y5, Y5
	VXORPS Y6, Y6, Y6
	VXORPS Y7, Y7, Y7
	VXORPS Y8, Y8, Y8
	VXORPS Y9, Y9, Y9
	VXORPS Y10, Y10, Y10
	VXORPS Y11, Y11, Y11
	XORQ   AX, AX           // the column, in bytes

columns:
	VMOVUPS (R8)(AX*1), Y12
	VMOVUPS (R9)(AX*1), Y13
	VMOVUPS (R10)(AX*1), Y14
	STEP(R11, Y0, Y4, Y8)
	STEP(R12, Y1, Y5, Y9)
	STEP(R13, Y2, Y6, Y10)
	STEP(BX, Y3, Y7, Y11)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JLT     columns

	STORE(Y0, Y1, Y2, Y3, X0, 0)
	STORE(Y4, Y5, Y6, Y7, X4, 24)
	STORE(Y8, Y9, Y10, Y11, X8, 48)
	LEAQ (BX)(DX*1), R11
	ADDQ $4, SI
	CMPQ SI, rows+24(FP)
	JLT  tile

	VZEROUPPER
	RET

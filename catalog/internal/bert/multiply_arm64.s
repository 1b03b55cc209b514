#include "textflag.h"

// STEP adds the products of one row of w with the three rows of x, which are in V12 to V14.
#define STEP(row, a, b, c) \
	VLD1.P 16(row), [V15.S4]; \
	VFMLA  V15.S4, V12.S4, a.S4; \
	VFMLA  V15.S4, V13.S4, b.S4; \
	VFMLA  V15.S4, V14.S4, c.S4

// FADDP adds neighbouring lanes of the registers numbered n and m into n. The assembler lacks it.
#define FADDP(n, m) WORD $(0x6e20d400 | (m<<16) | (n<<5) | n)

#define CLEAR(a, b, c, d) \
	VEOR a.B16, a.B16, a.B16; \
	VEOR b.B16, b.B16, b.B16; \
	VEOR c.B16, c.B16, c.B16; \
	VEOR d.B16, d.B16, d.B16

// func multiplyVectors(out, x *[3][]float32, w *float32, rows, columns, stride int)
TEXT ·multiplyVectors(SB), NOSPLIT, $0-48
	MOVD out+0(FP), R0
	MOVD 0(R0), R1
	MOVD 24(R0), R2
	MOVD 48(R0), R3
	MOVD x+8(FP), R0
	MOVD w+16(FP), R4
	MOVD rows+24(FP), R5
	MOVD stride+40(FP), R6
	LSL  $2, R6

tile:
	MOVD 0(R0), R7
	MOVD 24(R0), R8
	MOVD 48(R0), R9
	MOVD R4, R10
	ADD  R6, R10, R11
	ADD  R6, R11, R12
	ADD  R6, R12, R13
	ADD  R6, R13, R4
	MOVD columns+32(FP), R14
	CLEAR(V0, V1, V2, V3)
	CLEAR(V4, V5, V6, V7)
	CLEAR(V8, V9, V10, V11)

columns:
	VLD1.P 16(R7), [V12.S4]
	VLD1.P 16(R8), [V13.S4]
	VLD1.P 16(R9), [V14.S4]
	STEP(R10, V0, V4, V8)
	STEP(R11, V1, V5, V9)
	STEP(R12, V2, V6, V10)
	STEP(R13, V3, V7, V11)
	SUBS   $4, R14
	BGT    columns

	FADDP(0, 1)
	FADDP(2, 3)
	FADDP(0, 2)
	VST1.P [V0.S4], 16(R1)
	FADDP(4, 5)
	FADDP(6, 7)
	FADDP(4, 6)
	VST1.P [V4.S4], 16(R2)
	FADDP(8, 9)
	FADDP(10, 11)
	FADDP(8, 10)
	VST1.P [V8.S4], 16(R3)
	SUBS   $4, R5
	BGT    tile

	RET

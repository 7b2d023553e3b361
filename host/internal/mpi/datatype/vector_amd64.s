#include "textflag.h"

// Each function sets the n bytes at dst to a op b, where n is a positive multiple of 32. Between
// BEGIN and END, Y0 has a piece of a and Y1 one of b, and the result goes to Y0. Y14 is all
// ones, and Y15 all zeros.
#define BEGIN(name) \
TEXT name(SB), NOSPLIT, $0-32  \
	MOVQ     dst+0(FP), DI \
	MOVQ     a+8(FP), SI   \
	MOVQ     b+16(FP), DX  \
	MOVQ     n+24(FP), CX  \
	VPCMPEQB Y14, Y14, Y14 \
	VPXOR    Y15, Y15, Y15 \
	XORQ     AX, AX        \
loop:                          \
	VMOVDQU (SI)(AX*1), Y0 \
	VMOVDQU (DX)(AX*1), Y1

#define END \
	VMOVDQU Y0, (DI)(AX*1) \
	ADDQ    $32, AX        \
	CMPQ    AX, CX         \
	JB      loop           \
	VZEROUPPER             \
	RET

#define SIMPLE(name, op) BEGIN(name); op Y1, Y0, Y0; END

// LEAST is Go's min: NaN if either is, and -0 below 0. The instruction alone would give its
// second operand in those cases. The greatest is the negated least of the negated operands.
#define LEAST(min) min Y1, Y0, Y1; min Y0, Y1, Y0; VPOR Y1, Y0, Y0
#define FLOAT_MIN(name, min) BEGIN(name); LEAST(min); END
#define FLOAT_MAX(name, min, shift, sign) \
	BEGIN(name); shift sign, Y14, Y2; VPXOR Y2, Y0, Y0; VPXOR Y2, Y1, Y1; LEAST(min); VPXOR Y2, Y0, Y0; END

// LOGICAL makes masks of the operands that are false, combines them into one of the results that
// are, and adds 1 to that.
#define LOGICAL(name, equal, combine, subtract) \
	BEGIN(name); equal Y15, Y0, Y0; equal Y15, Y1, Y1; combine Y1, Y0, Y0; subtract Y14, Y0, Y0; END

SIMPLE(·addFloat32, VADDPS)
SIMPLE(·addFloat64, VADDPD)
SIMPLE(·mulFloat32, VMULPS)
SIMPLE(·mulFloat64, VMULPD)
SIMPLE(·add8, VPADDB)
SIMPLE(·add16, VPADDW)
SIMPLE(·add32, VPADDD)
SIMPLE(·add64, VPADDQ)
SIMPLE(·minInt8, VPMINSB)
SIMPLE(·minInt16, VPMINSW)
SIMPLE(·minInt32, VPMINSD)
SIMPLE(·minUint8, VPMINUB)
SIMPLE(·minUint16, VPMINUW)
SIMPLE(·minUint32, VPMINUD)
SIMPLE(·maxInt8, VPMAXSB)
SIMPLE(·maxInt16, VPMAXSW)
SIMPLE(·maxInt32, VPMAXSD)
SIMPLE(·maxUint8, VPMAXUB)
SIMPLE(·maxUint16, VPMAXUW)
SIMPLE(·maxUint32, VPMAXUD)
SIMPLE(·andBits, VPAND)
SIMPLE(·orBits, VPOR)
SIMPLE(·xorBits, VPXOR)
FLOAT_MIN(·minFloat32, VMINPS)
FLOAT_MIN(·minFloat64, VMINPD)
FLOAT_MAX(·maxFloat32, VMINPS, VPSLLD, $31)
FLOAT_MAX(·maxFloat64, VMINPD, VPSLLQ, $63)
LOGICAL(·and8, VPCMPEQB, VPOR, VPSUBB)
LOGICAL(·and32, VPCMPEQD, VPOR, VPSUBD)
LOGICAL(·or8, VPCMPEQB, VPAND, VPSUBB)
LOGICAL(·or32, VPCMPEQD, VPAND, VPSUBD)

//go:build !purego

#include "textflag.h"

// The sums stay in registers while all the rows pass: 32 at a time, and then 4.
// The length is a multiple of 4, and the count is positive.
TEXT ·addFused(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ length+8(FP), CX
	MOVQ weights+16(FP), R8
	MOVQ count+24(FP), R9
	MOVQ rows+32(FP), SI
	MOVQ stride+40(FP), R10
	SHLQ $3, R10

wide:
	CMPQ CX, $32
	JLT  narrow
	VMOVUPD 0(DI), Y0
	VMOVUPD 32(DI), Y1
	VMOVUPD 64(DI), Y2
	VMOVUPD 96(DI), Y3
	VMOVUPD 128(DI), Y4
	VMOVUPD 160(DI), Y5
	VMOVUPD 192(DI), Y6
	VMOVUPD 224(DI), Y7
	MOVQ SI, DX
	XORQ AX, AX

wideRow:
	VBROADCASTSD (R8)(AX*8), Y8
	VFMADD231PD 0(DX), Y8, Y0
	VFMADD231PD 32(DX), Y8, Y1
	VFMADD231PD 64(DX), Y8, Y2
	VFMADD231PD 96(DX), Y8, Y3
	VFMADD231PD 128(DX), Y8, Y4
	VFMADD231PD 160(DX), Y8, Y5
	VFMADD231PD 192(DX), Y8, Y6
	VFMADD231PD 224(DX), Y8, Y7
	ADDQ R10, DX
	INCQ AX
	CMPQ AX, R9
	JLT  wideRow
	VMOVUPD Y0, 0(DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VMOVUPD Y3, 96(DI)
	VMOVUPD Y4, 128(DI)
	VMOVUPD Y5, 160(DI)
	VMOVUPD Y6, 192(DI)
	VMOVUPD Y7, 224(DI)
	ADDQ $256, DI
	ADDQ $256, SI
	SUBQ $32, CX
	JMP  wide

narrow:
	TESTQ CX, CX
	JEQ   done
	VMOVUPD (DI), Y0
	MOVQ SI, DX
	XORQ AX, AX

narrowRow:
	VBROADCASTSD (R8)(AX*8), Y8
	VFMADD231PD (DX), Y8, Y0
	ADDQ R10, DX
	INCQ AX
	CMPQ AX, R9
	JLT  narrowRow
	VMOVUPD Y0, (DI)
	ADDQ $32, DI
	ADDQ $32, SI
	SUBQ $4, CX
	JMP  narrow

done:
	VZEROUPPER
	RET

// The length is a positive multiple of 4.
TEXT ·foldFused(SB), NOSPLIT, $0-48
	MOVQ sums+0(FP), DI
	MOVQ costs+8(FP), DX
	MOVQ values+16(FP), SI
	MOVQ length+24(FP), CX
	VBROADCASTSD ofSize+32(FP), Y0
	VBROADCASTSD ofValue+40(FP), Y1
	VXORPD Y2, Y2, Y2
	XORQ AX, AX

four:
	VMOVUPD (SI)(AX*8), Y3
	VSUBPD Y3, Y2, Y4
	VMAXPD Y3, Y4, Y4
	VMOVUPD (DX)(AX*8), Y5
	VFMADD231PD Y4, Y0, Y5
	VFMADD231PD Y3, Y1, Y5
	VADDPD (DI)(AX*8), Y3, Y3
	VMOVUPD Y5, (DX)(AX*8)
	VMOVUPD Y3, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  four
	VZEROUPPER
	RET

// From the last word down: one at a time to a multiple of 8, and then 8 at a time, with
// the bit moved up to the sign. Callers work inwards from both ends of a long slice, which
// the processor does not foresee, so it fetches ahead both ways.
TEXT ·bitsWide(SB), NOSPLIT, $0-40
	MOVQ words_base+0(FP), SI
	MOVQ words_len+8(FP), CX
	MOVQ bit+24(FP), DX
	XORQ AX, AX

one:
	TESTQ $7, CX
	JEQ   aligned
	DECQ CX
	MOVQ (SI)(CX*8), BX
	BTQ  DX, BX
	ADCQ AX, AX
	JMP  one

aligned:
	TESTQ CX, CX
	JEQ   gathered
	XORQ $63, DX
	VMOVQ DX, X0

eight:
	PREFETCHT0 1024(SI)(CX*8)
	PREFETCHT0 -1536(SI)(CX*8)
	VMOVDQU -32(SI)(CX*8), Y1
	VMOVDQU -64(SI)(CX*8), Y2
	VPSLLQ X0, Y1, Y1
	VPSLLQ X0, Y2, Y2
	VMOVMSKPD Y1, BX
	VMOVMSKPD Y2, DX
	SHLQ $4, BX
	ORQ  DX, BX
	SHLQ $8, AX
	ORQ  BX, AX
	SUBQ $8, CX
	JNE  eight
	VZEROUPPER

gathered:
	MOVQ AX, ret+32(FP)
	RET

TEXT ·matchesWide(SB), NOSPLIT, $0-24
	MOVQ block+0(FP), SI
	MOVBLZX a+8(FP), AX
	MOVBLZX b+9(FP), BX
	VMOVQ AX, X0
	VMOVQ BX, X1
	VPBROADCASTB X0, Y0
	VPBROADCASTB X1, Y1
	VPCMPEQB (SI), Y0, Y2
	VPCMPEQB (SI), Y1, Y3
	VPCMPEQB 32(SI), Y0, Y0
	VPCMPEQB 32(SI), Y1, Y1
	VPOR Y2, Y3, Y2
	VPOR Y0, Y1, Y0
	VPMOVMSKB Y2, AX
	VPMOVMSKB Y0, BX
	SHLQ $32, BX
	ORQ  BX, AX
	MOVQ AX, ret+16(FP)
	VZEROUPPER
	RET

// The length is a positive multiple of 4.
TEXT ·scaleFours(SB), NOSPLIT, $0-32
	MOVQ values+0(FP), DI
	MOVQ factors+8(FP), SI
	MOVQ sums+16(FP), DX
	MOVQ length+24(FP), CX
	XORQ AX, AX

four:
	VMOVUPD (DI)(AX*8), Y0
	VMULPD (SI)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	VADDPD (DX)(AX*8), Y0, Y0
	VMOVUPD Y0, (DX)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  four
	VZEROUPPER
	RET

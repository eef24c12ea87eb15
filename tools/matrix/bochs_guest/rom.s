# The guest's whole firmware: enter 32-bit protected mode and jump to Linux's PVH entry point.
# Bochs has already put the kernel in memory, so no BIOS, boot loader or decompressor has to run.
# bochs_boot.py defines IMAGE_START, IMAGE_END, START_INFO and KERNEL_ENTRY.

        .set ROM, 0xf0000
        .set CODE_SEGMENT, 8
        .set DATA_SEGMENT, 16

        .code16
rom:
        cli
        lgdtl %cs:descriptor_table - rom
        mov $1, %eax  # protection on, paging off
        mov %eax, %cr0
        ljmpl $CODE_SEGMENT, $ROM + protected - rom

        .code32
protected:
        mov $DATA_SEGMENT, %eax
        mov %eax, %ds
        mov %eax, %es
        mov %eax, %ss

        # Bochs hands out its memory in blocks, in the order of first use, yet loads a RAM image as
        # one piece. Using the image's pages first, and in order, makes the two agree.
        mov $IMAGE_START, %esi
touch:
        mov (%esi), %eax
        add $4096, %esi
        cmp $IMAGE_END, %esi
        jb touch

        mov $START_INFO, %ebx
        mov $KERNEL_ENTRY, %eax
        jmp *%eax

        .balign 8
descriptors:
        .quad 0
        .quad 0x00cf9b000000ffff  # flat code
        .quad 0x00cf93000000ffff  # flat data
descriptor_table:
        .word descriptor_table - descriptors - 1
        .long ROM + descriptors - rom

        .org 0xfff0  # the reset vector
        .code16
        ljmp $ROM >> 4, $0
        .org 0x10000

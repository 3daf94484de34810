//! Calling C functions by the System V convention for x86-64.
//!
//! A call is described by its *words*: the argument registers, then the arguments on the stack.
//!
//! ```text
//! | rdi rsi rdx rcx r8 r9 | xmm0 … xmm7 | stack … |
//! ```

use std::arch::{asm, naked_asm};

pub(super) const FIRST_FLOAT: usize = 6;
pub(super) const FIRST_STACKED: usize = 14;

/// The words of one call.
pub struct Words<'a>(pub &'a mut [u64]);

/// The registers that may hold a result.
#[repr(C)]
#[derive(Default)]
pub struct Results {
    /// rax and rdx.
    pub integers: [u64; 2],
    /// The low halves of xmm0 and xmm1.
    pub floats: [u64; 2],
}

/// Where the JDK's linker puts a value: a `jdk.internal.foreign.abi.VMStorage`.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Word(usize),
    TargetAddress,
    ReturnBuffer,
    CapturedState,
    /// rax, which [`Words::call`] sets itself.
    VectorCount,
}

impl Storage {
    pub fn of_argument(kind: i8, index: i32) -> Storage {
        const REGISTER_NUMBERS: [i32; FIRST_FLOAT] = [7, 6, 2, 1, 8, 9];
        match (kind, index) {
            (0, _) => (REGISTER_NUMBERS.iter().position(|number| *number == index))
                .map_or(Storage::VectorCount, Storage::Word),
            (1, _) => Storage::Word(FIRST_FLOAT + index as usize),
            (3, _) => Storage::Word(FIRST_STACKED + index as usize / 8),
            (4, 0) => Storage::TargetAddress,
            (4, 1) => Storage::ReturnBuffer,
            (4, 2) => Storage::CapturedState,
            _ => unreachable!("the System V linker uses no storage {kind}:{index}"),
        }
    }

    /// The number of stack words that a call with this argument has at least.
    pub fn stacked(self) -> usize {
        if let Storage::Word(word) = self {
            (word + 1).saturating_sub(FIRST_STACKED)
        } else {
            0
        }
    }
}

/// A `VMStorage` that holds a result.
#[derive(Clone, Copy)]
pub struct ResultRegister {
    is_float: bool,
    index: usize,
}

impl ResultRegister {
    pub fn new(kind: i8, index: i32) -> ResultRegister {
        ResultRegister {
            is_float: kind == 1,
            index: usize::from(index != 0),
        }
    }

    pub fn of(self, results: &mut Results) -> &mut u64 {
        &mut (if self.is_float {
            &mut results.floats
        } else {
            &mut results.integers
        })[self.index]
    }

    /// Each register with its word in a return buffer.
    pub fn in_buffer(
        registers: &[ResultRegister],
    ) -> impl Iterator<Item = (ResultRegister, usize)> {
        registers.iter().scan(0, |next, register| {
            Some((
                *register,
                std::mem::replace(next, *next + 1 + usize::from(register.is_float)),
            ))
        })
    }
}

/// Gives scalar arguments their words, from left to right.
#[derive(Default)]
pub struct Placement {
    integers: usize,
    floats: usize,
    pub stacked: usize,
}

impl Placement {
    pub fn next(&mut self, is_float: bool) -> usize {
        let (first, used) = match is_float {
            false if self.integers < FIRST_FLOAT => (0, &mut self.integers),
            true if FIRST_FLOAT + self.floats < FIRST_STACKED => (FIRST_FLOAT, &mut self.floats),
            _ => (FIRST_STACKED, &mut self.stacked),
        };
        *used += 1;
        first + *used - 1
    }

    /// Whether the arguments so far fit [`call_with_integers`].
    pub fn is_all_integers(&self) -> bool {
        self.floats == 0 && self.stacked == 0
    }
}

/// The words of the integer registers.
pub type Integers = [u64; FIRST_FLOAT];

/// The short way for the usual function, which needs no other register and no stack. Returns rax.
///
/// # Safety
/// As for [`Words::call`].
#[inline(always)]
pub unsafe fn call_with_integers(function: usize, words: &Integers) -> u64 {
    let result;
    // SAFETY: the caller's promise. Rust aligns the stack for a call.
    unsafe {
        asm!(
            "call {function}",
            function = in(reg) function,
            in("rdi") words[0],
            in("rsi") words[1],
            in("rdx") words[2],
            in("rcx") words[3],
            in("r8") words[4],
            in("r9") words[5],
            inout("rax") 0u64 => result,
            clobber_abi("C"),
        );
    }
    result
}

impl Words<'_> {
    /// Gives `body` zeroes, with `stacked` words for the stack.
    #[inline(always)]
    pub fn with<R>(stacked: usize, body: impl FnOnce(Words<'_>) -> R) -> R {
        let (mut few, mut many) = ([0; FIRST_STACKED + 4], Vec::new());
        body(Words(
            few.get_mut(..FIRST_STACKED + stacked).unwrap_or_else(|| {
                many.resize(FIRST_STACKED + stacked, 0);
                &mut many
            }),
        ))
    }

    /// # Safety
    /// `function` is a C function, and the words are valid arguments for it.
    #[inline]
    pub unsafe fn call(&self, function: usize) -> Results {
        let mut results = Results::default();
        // SAFETY: the caller's promise.
        unsafe {
            call(
                function,
                self.0.as_ptr(),
                self.0.len() - FIRST_STACKED,
                &mut results,
            )
        };
        results
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call(
    function: usize,
    words: *const u64,
    stacked: usize,
    results: &mut Results,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rcx",
        "mov r11, rdi",
        "mov r10, rsi",
        // The stack must be 16-byte aligned at the call.
        "test dl, 1",
        "jnz 3f",
        "push rax",
        "jmp 3f",
        "2: push qword ptr [r10 + 8 * {stacked} + 8 * rdx]",
        "3: sub rdx, 1",
        "jae 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [r10 + 8 * ({floats} + \\n)]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        // For variadic functions: an upper bound on the vector registers used.
        "mov eax, 8",
        "call r11",
        "mov rcx, [rbp - 8]",
        "mov [rcx], rax",
        "mov [rcx + 8], rdx",
        "movq qword ptr [rcx + 16], xmm0",
        "movq qword ptr [rcx + 24], xmm1",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        floats = const FIRST_FLOAT,
        stacked = const FIRST_STACKED,
    )
}

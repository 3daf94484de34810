//! Calls from C: gives a Rust closure the address of a C function.

use std::arch::naked_asm;

use parking_lot::Mutex;

use super::abi::{FIRST_FLOAT, FIRST_STACKED, Results};

/// The words of a call from C, as [`entry`] leaves them on the stack.
#[repr(C)]
pub struct Incoming {
    registers: [u64; FIRST_STACKED],
    results: Results,
    stacked: *const u64,
}

impl Incoming {
    /// # Safety
    /// The caller passed this word.
    pub unsafe fn word(&self, index: usize) -> u64 {
        match index.checked_sub(FIRST_STACKED) {
            None => self.registers[index],
            // SAFETY: the caller's promise.
            Some(index) => unsafe { *self.stacked.add(index) },
        }
    }
}

type Closure = Box<dyn Fn(&Incoming) -> Results + Send + Sync>;

/// C needs an address for each closure, so pages are filled with copies of one stub. A page later
/// lie each stub's two words of data: its closure, and the address of [`entry`].
const STUB: [u8; 16] = [
    0x4c, 0x8b, 0x15, 0xf9, 0x0f, 0, 0, // mov r10, [stub + PAGE]
    0xff, 0x25, 0xfb, 0x0f, 0, 0, // jmp [stub + PAGE + 8]
    0xcc, 0xcc, 0xcc,
];
const PAGE: usize = 4096;

static FREE_STUBS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// The address of a C function that calls `closure`; `None` without memory.
pub fn new(closure: Closure) -> Option<usize> {
    let mut free = FREE_STUBS.lock();
    // SAFETY: the two pages are ours; the first is written before it becomes executable.
    unsafe {
        if free.is_empty() {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let page = libc::mmap(
                std::ptr::null_mut(),
                2 * PAGE,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            if page == libc::MAP_FAILED {
                return None;
            }
            page.cast::<[[u8; 16]; PAGE / 16]>()
                .write([STUB; PAGE / 16]);
            if libc::mprotect(page, PAGE, libc::PROT_READ | libc::PROT_EXEC) != 0 {
                return None;
            }
            free.extend((page as usize..page as usize + PAGE).step_by(STUB.len()));
        }
        let stub = free.pop()?;
        let data = [
            Box::into_raw(Box::new(closure)) as usize,
            entry as *const () as usize,
        ];
        ((stub + PAGE) as *mut [usize; 2]).write(data);
        Some(stub)
    }
}

/// # Safety
/// [`new`] made `stub`, and nothing calls it any more.
pub unsafe fn free(stub: usize) {
    // SAFETY: the caller's promise.
    drop(unsafe {
        Box::from_raw(((stub + PAGE) as *mut *mut Closure).replace(std::ptr::null_mut()))
    });
    FREE_STUBS.lock().push(stub);
}

extern "C" fn dispatch(incoming: &mut Incoming, closure: &Closure) {
    const {
        assert!(
            size_of::<Incoming>() % 16 == 8,
            "with the return address, it aligns the stack"
        )
    };
    incoming.results = closure(incoming);
}

#[unsafe(naked)]
unsafe extern "C" fn entry() {
    naked_asm!(
        ".cfi_startproc",
        "sub rsp, {size}",
        ".cfi_adjust_cfa_offset {size}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rsp + 8 * ({floats} + \\n)], xmm\\n",
        ".endr",
        "lea rax, [rsp + {size} + 8]",
        "mov [rsp + {stacked}], rax",
        "mov rdi, rsp",
        "mov rsi, r10",
        "call {dispatch}",
        "mov rax, [rsp + {results}]",
        "mov rdx, [rsp + {results} + 8]",
        "movq xmm0, qword ptr [rsp + {results} + 16]",
        "movq xmm1, qword ptr [rsp + {results} + 24]",
        "add rsp, {size}",
        ".cfi_adjust_cfa_offset -{size}",
        "ret",
        ".cfi_endproc",
        size = const size_of::<Incoming>(),
        floats = const FIRST_FLOAT,
        results = const std::mem::offset_of!(Incoming, results),
        stacked = const std::mem::offset_of!(Incoming, stacked),
        dispatch = sym dispatch,
    )
}

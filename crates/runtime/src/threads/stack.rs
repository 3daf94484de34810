//! The memory of a thread's Java virtual machine stack (JVMS 2.5.2). The engine lays the frames out.
//!
//! It is apart from the native stack, on which the VM's own Rust code runs. Each call compares its
//! frame with a limit, to detect `StackOverflowError`. Another thread can set that limit to 0, so the
//! same comparison is also the [safepoint](super::safepoint) poll.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap::Reservation;

#[repr(C)]
pub struct VmStack {
    /// Calls and backward branches take their slow path when the frame lies above this. It is
    /// `end`, or 0 when another thread wants this one to poll.
    pub(crate) limit: AtomicUsize,
    /// The innermost frame and its current instruction, while Rust code runs; 0 with no frames.
    pub frame: usize,
    pub instruction: usize,
    pub start: usize,
    pub end: usize,
    pub(crate) native_frames: NativeFrames,
    memory: Reservation,
}

/// What an engine that also runs machine code knows of that code's frames on the native stack.
pub struct NativeFrames {
    /// The innermost frame whose machine code is waiting for the interpreter, or 0.
    pub waiting: Cell<usize>,
    /// The lowest frame that machine code may not go on with, or `usize::MAX`.
    pub taken: Cell<usize>,
    /// Machine code leaves the native stack below this address to Rust and C.
    pub floor: usize,
    /// Whether an access has just been [skipped](crate::Engine::skip_access).
    pub has_faulted: Cell<bool>,
}

impl VmStack {
    /// Bytes past `end` that a frame may use, so that the check on a call needs no frame size.
    pub const SLACK: usize = 16 << 10;

    /// The bytes left above the innermost frame.
    pub fn room(&self) -> usize {
        self.end.saturating_sub(self.frame)
    }

    /// The address above which a frame sends calls and backward branches down their slow path.
    #[inline(always)]
    pub fn limit(&self) -> usize {
        self.limit.load(Relaxed)
    }

    /// Whether another thread has asked this one to poll.
    #[inline]
    pub fn is_poll_due(&self) -> bool {
        self.limit.load(Relaxed) == 0
    }

    /// Reserves a stack, whose pages are committed as it grows.
    pub fn new(size: usize) -> std::io::Result<VmStack> {
        let size = size.max(64 << 10);
        let memory = Reservation::anywhere(size.saturating_add(Self::SLACK))?;
        let (start, end) = (memory.start(), memory.start() + size);
        Ok(VmStack {
            limit: AtomicUsize::new(end),
            frame: 0,
            instruction: 0,
            start,
            end,
            native_frames: NativeFrames {
                has_faulted: Cell::new(false),
                waiting: Cell::new(0),
                taken: Cell::new(usize::MAX),
                floor: 0,
            },
            memory,
        })
    }

    /// # Safety
    /// Only the engine writes to it.
    #[inline(always)]
    #[expect(unsafe_code)]
    pub unsafe fn native_frames(&self) -> &NativeFrames {
        &self.native_frames
    }

    pub fn reserved(&self) -> usize {
        self.memory.len()
    }

    /// Gives back the pages that a deeper recursion has left behind. The thread must be stopped.
    pub(crate) fn release_above(&self, top: usize) {
        let kept = (top.saturating_sub(self.start) + Self::SLACK).min(self.reserved());
        self.memory.discard(kept, self.reserved() - kept);
    }
}

#[cfg(test)]
#[expect(unsafe_code)]
mod tests {
    use super::VmStack;

    #[test]
    fn releasing_a_stack_spares_its_frames() {
        const MB: usize = 1 << 20;
        let stack = VmStack::new(2 * MB).unwrap();
        let (in_frame, above) = (
            (stack.start + MB - 1) as *mut u8,
            (stack.end - 1) as *mut u8,
        );
        // SAFETY: both bytes lie in the stack.
        unsafe {
            (*in_frame, *above) = (1, 1);
            stack.release_above(stack.start + MB);
            assert_eq!((*in_frame, *above), (1, 0));
        }
    }
}

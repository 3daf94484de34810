//! Turns this executable into the shared library `libjvm.so`, which other programs can load.
//!
//! `cargo install` installs one file, so the library has to be made from that one. The two are nearly the
//! same: both are position-independent ELF files, and `build.rs` already gives the executable the library's
//! name and exports. What differs is how code finds its thread-local variables:
//!
//! ```text
//! executable   mov %fs:-0x48, %rax    its variables lie just below the thread pointer; the linker knows where
//! library      mov %fs:????, %rax     they lie wherever the host's loader has room
//! ```
//!
//! So the copy gets one more *relocation* for each such offset, which has the loader fill it in.
//! `build.rs` has the linker keep its own list of relocations, and that says where the offsets are.

use anyhow::{Context, Result, ensure};
use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Rela64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use object::{I64, LittleEndian as Little, U32, U64, pod};

type Header = FileHeader64<Little>;
type Segment = ProgramHeader64<Little>;
type Relocation = Rela64<Little>;

const PAGE_SIZE: u64 = 4096;

pub fn from_executable(executable: &[u8]) -> Result<Vec<u8>> {
    let header = Header::parse(executable)?;
    let mut segments = header.program_headers(Little, executable)?.to_vec();
    let dynamic = *segment_of_kind(&segments, elf::PT_DYNAMIC)?;
    let mut settings = dynamic
        .dynamic(Little, executable)?
        .unwrap_or_default()
        .to_vec();

    let (start, size) = (
        *setting(&mut settings, elf::DT_RELA)?,
        *setting(&mut settings, elf::DT_RELASZ)?,
    );
    let mut relocations =
        bytes_at(executable, &segments, start.get(Little), size.get(Little))?.to_vec();
    let added = thread_local_relocations(executable, header, &segments)?;
    relocations.extend(pod::bytes_of_slice(&added));

    // The longer list goes into a new last segment, in place of the one that names an executable's loader.

    let offset = (executable.len() as u64).next_multiple_of(PAGE_SIZE);
    let ends = segments
        .iter()
        .map(|it| it.p_vaddr(Little) + it.p_memsz(Little));
    let address = ends.max().unwrap_or(0).next_multiple_of(PAGE_SIZE);
    let size = U64::new(Little, relocations.len() as u64);
    segment_of_kind(&segments, elf::PT_INTERP)?;
    segments.retain(|segment| segment.p_type(Little) != elf::PT_INTERP);
    segments.push(Segment {
        p_type: U32::new(Little, elf::PT_LOAD),
        p_flags: U32::new(Little, elf::PF_R),
        p_offset: U64::new(Little, offset),
        p_vaddr: U64::new(Little, address),
        p_paddr: U64::new(Little, address),
        p_filesz: size,
        p_memsz: size,
        p_align: U64::new(Little, PAGE_SIZE),
    });

    setting(&mut settings, elf::DT_RELA)?.set(Little, address);
    *setting(&mut settings, elf::DT_RELASZ)? = size;
    let flags = setting(&mut settings, elf::DT_FLAGS)?;
    flags.set(
        Little,
        flags.get(Little) | (elf::DF_TEXTREL | elf::DF_STATIC_TLS).0,
    );
    // The loader refuses an executable. And the VM's threads outlive a `dlclose`.
    let flags = setting(&mut settings, elf::DT_FLAGS_1)?;
    flags.set(
        Little,
        flags.get(Little) & !elf::DF_1_PIE.0 | elf::DF_1_NODELETE.0,
    );

    let mut library = executable.to_vec();
    library.resize(offset as usize, 0);
    library.extend(relocations);
    for (offset, bytes) in [
        (header.e_phoff(Little), pod::bytes_of_slice(&segments)),
        (dynamic.p_offset(Little), pod::bytes_of_slice(&settings)),
    ] {
        library[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(library)
}

/// One for each 32-bit offset from the thread pointer in the code, in the order of their addresses.
fn thread_local_relocations(
    executable: &[u8],
    header: &Header,
    segments: &[Segment],
) -> Result<Vec<Relocation>> {
    let variables = segment_of_kind(segments, elf::PT_TLS)?;
    let start = variables.p_vaddr(Little);
    let size =
        (start + variables.p_memsz(Little)).next_multiple_of(variables.p_align(Little)) - start;
    let relocation = |address: u64| {
        let bytes = bytes_at(executable, segments, address, 8)?;
        let word = i64::from_le_bytes(bytes.try_into()?);
        let (variable, following) = (i64::from(word as i32) + size as i64, word >> 32);
        ensure!(
            (0..=size as i64).contains(&variable),
            "the code at {address:#x} names no thread-local variable"
        );
        // The loader can only write 64 bits: this addend less the distance to the thread pointer. That makes
        // the low half negative, which takes 1 from the high half, and so restores the code that follows.
        let addend = ((following + 1) << 32).wrapping_add(variable);
        Ok(Relocation {
            r_offset: U64::new(Little, address),
            r_info: U64::new(Little, elf::R_X86_64_TPOFF64.0.into()),
            r_addend: I64::new(Little, addend),
        })
    };
    thread_local_offsets(executable, header)?
        .into_iter()
        .map(relocation)
        .collect()
}

fn thread_local_offsets(executable: &[u8], header: &Header) -> Result<Vec<u64>> {
    let sections = header.sections(Little, executable)?;
    let mut addresses = Vec::new();
    for section in sections.iter() {
        let Some((relocations, _)) = section.rela(Little, executable)? else {
            continue;
        };
        let is_code = |target: &elf::SectionHeader64<Little>| {
            target.sh_flags(Little).contains(elf::SHF_EXECINSTR)
        };
        if !sections
            .section(section.info_link(Little))
            .is_ok_and(is_code)
        {
            continue;
        }
        for relocation in relocations {
            let address = relocation.r_offset.get(Little);
            // The linker has rewritten the other kinds of access into the first, and may list them as they were.
            match relocation.r_type(Little, false) {
                elf::R_X86_64_TPOFF32 | elf::R_X86_64_DTPOFF32 | elf::R_X86_64_GOTTPOFF => {
                    addresses.push(address)
                }
                elf::R_X86_64_TLSGD => addresses.push(address + 8),
                _ => {}
            }
        }
    }
    ensure!(
        !addresses.is_empty(),
        "this executable has been stripped of its relocations"
    );
    addresses.sort_unstable();
    Ok(addresses)
}

fn segment_of_kind(segments: &[Segment], kind: elf::ProgramType) -> Result<&Segment> {
    let segment = segments
        .iter()
        .find(|segment| segment.p_type(Little) == kind);
    segment.with_context(|| format!("this executable has no segment of type {kind:?}"))
}

/// The value of an entry in the dynamic section.
fn setting(settings: &mut [Dyn64<Little>], tag: elf::DynamicTag) -> Result<&mut U64<Little>> {
    let entry = settings
        .iter_mut()
        .find(|entry| entry.d_tag.get(Little) == tag);
    Ok(&mut entry
        .with_context(|| format!("this executable has no dynamic tag {tag:?}"))?
        .d_val)
}

/// The bytes of the file that are loaded at `address`.
fn bytes_at<'a>(file: &'a [u8], segments: &[Segment], address: u64, size: u64) -> Result<&'a [u8]> {
    segments
        .iter()
        .find_map(|segment| segment.data_range(Little, file, address, size).ok()?)
        .with_context(|| format!("this executable has nothing at {address:#x}"))
}

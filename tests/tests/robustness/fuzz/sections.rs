//! A replay mutator that changes one section and recomputes the CRCs, so that the mutation reaches
//! the decoder.

use fastrand::Rng;

use crate::framing::{join_sections, split_sections};

const TAGS: [&[u8; 4]; 14] = [
    b"HEAD", b"LEVL", b"STRT", b"FILE", b"BRNG", b"CMFT", b"PART", b"TICK", b"MARK", b"GOAL",
    b"STMP", b"PANC", b"END.", b"NEW!",
];
/// Byte patterns to insert: small integers, bincode's wider variable-length integers, a NaN and
/// `f32::MAX`.
const PATCHES: [&[u8]; 9] = [
    &[0],
    &[1],
    &[0x1b],
    &[250],
    &[251, 255, 255],
    &[252, 255, 255, 255, 255],
    &[253, 255, 255, 255, 255, 255, 255, 255, 127],
    &[0, 0, 0xc0, 0x7f],
    &[255, 255, 0x7f, 0x7f],
];

pub fn mutate_replay(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut sections = split_sections(bytes);
    let [index, other_index] = [(); 2].map(|()| rng.usize(..sections.len()));
    let payload = &mut sections[index].1;
    let (offset, patch) = (rng.usize(..=payload.len()), rng.choice(PATCHES).unwrap());
    let get_byte_range = |length: usize| offset..payload.len().min(offset + length);
    match rng.u32(..16) {
        0 => payload.truncate(offset),
        1..3 => drop(payload.splice(get_byte_range(1), patch.iter().copied())),
        3..8 => drop(payload.splice(get_byte_range(patch.len()), patch.iter().copied())),
        8..11 => drop(payload.splice(get_byte_range(1), [rng.u8(..)])),
        11 => sections.swap(index, other_index),
        12 => drop(sections.remove(index)),
        13 => sections.insert(other_index, sections[index].clone()),
        14 => sections.insert(other_index, (*rng.choice(TAGS).unwrap(), patch.repeat(12))),
        _ => sections[index].0 = *rng.choice(TAGS).unwrap(),
    }
    join_sections(&sections)
}

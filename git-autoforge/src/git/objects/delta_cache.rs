//! Recently decoded objects, so that a chain of deltas is not unpacked from its start each time.

use std::collections::{HashMap, VecDeque};

use gix_pack::cache::DecodeEntry;

use super::Kind;

/// For each thread.
const CAPACITY: usize = 6 << 20;
/// What an entry costs beyond its content.
const OVERHEAD: usize = 128;

type Place = (u32, u64);

#[derive(Default)]
pub struct DeltaCache {
    entries: HashMap<Place, (Vec<u8>, Kind, usize)>,
    oldest_first: VecDeque<Place>,
    size: usize,
}

impl DecodeEntry for DeltaCache {
    fn put(&mut self, pack: u32, offset: u64, data: &[u8], kind: Kind, compressed_size: usize) {
        if data.len() > CAPACITY / 2 || self.entries.contains_key(&(pack, offset)) {
            return;
        }
        self.size += data.len() + OVERHEAD;
        while self.size > CAPACITY
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.size -= self.entries.remove(&oldest).map_or(0, |entry| entry.0.len() + OVERHEAD);
        }
        self.entries.insert((pack, offset), (data.to_vec(), kind, compressed_size));
        self.oldest_first.push_back((pack, offset));
    }

    fn get(&mut self, pack: u32, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        let (data, kind, compressed_size) = self.entries.get(&(pack, offset))?;
        out.clear();
        out.extend_from_slice(data);
        Some((*kind, *compressed_size))
    }
}

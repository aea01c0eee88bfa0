//! Admission does not panic on any log. Heads are not checked, so that changes reach the rules.
#![no_main]

use hush_proto::{History, Log, Parsed, Past, Seq, Stamped, Violation, codec};

struct Earlier<'a>(&'a [Stamped]);

impl History for Earlier<'_> {
    type Error = Violation;

    fn past(&mut self, seq: Seq) -> Result<Past, Violation> {
        Past::of(&self.0[seq.0 as usize - 1])
    }
}

fn admit(records: &[Stamped]) -> Option<()> {
    let log = Log::new(Parsed::new(records.first()?.record.clone()).ok()?.board());
    let mut draft = log.draft();
    for Stamped { stamp, record } in records {
        draft = draft.admit(Parsed::new(record.clone()).ok()?, stamp.time, &mut Earlier(records)).ok()?;
    }
    draft.finish().ok().map(drop)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    codec::decode::<Vec<Stamped>>(bytes).ok().and_then(|records| admit(&records));
});

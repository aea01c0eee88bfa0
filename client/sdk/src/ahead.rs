//! Using a second core to get items ready while the first stores them.

use std::sync::mpsc;

/// Fewer items than this are not worth a thread.
const PORTION: usize = 128;
const PORTIONS_READY: usize = 4;

/// Gives `take` what `prepare` makes of each item, in order.
pub(crate) fn ahead<T: Send, U: Send, E>(
    items: Vec<T>,
    prepare: impl Fn(T) -> U + Send,
    mut take: impl FnMut(U) -> Result<(), E>,
) -> Result<(), E> {
    if items.len() < PORTION {
        return items.into_iter().map(prepare).try_for_each(take);
    }
    let (sender, portions) = mpsc::sync_channel::<Vec<U>>(PORTIONS_READY);
    std::thread::scope(|threads| {
        threads.spawn(move || {
            let mut prepared = items.into_iter().map(prepare).peekable();
            while prepared.peek().is_some() && sender.send(prepared.by_ref().take(PORTION).collect()).is_ok() {}
        });
        portions.into_iter().flatten().try_for_each(&mut take)
    })
}

//! Texts for the entries: real lines that are paired at random, or generated ones.

use std::collections::HashMap;
use std::path::Path;

use fastrand::Rng;

const VOCABULARY: usize = 30_000;
const GENERATED_LINES: usize = 20_000;

pub struct Corpus {
    lines: Vec<String>,
    rng: Rng,
}

impl Corpus {
    pub fn new(file: Option<&Path>) -> Self {
        let mut rng = Rng::with_seed(1);
        let lines = match file {
            Some(file) => {
                let text = |line| {
                    serde_json::from_str::<serde_json::Value>(line).unwrap()["text"].as_str().unwrap().to_owned()
                };
                std::fs::read_to_string(file).unwrap().lines().map(text).collect()
            }
            None => generate(&mut rng),
        };
        Self { lines, rng }
    }

    /// Two lines and a ticket number, so that no two entries are alike. None looks like a secret.
    pub fn text(&mut self) -> String {
        loop {
            let [first, second] = [(); 2].map(|()| &self.lines[self.rng.usize(..self.lines.len())]);
            let text = format!("{first} {second} OPS-{}", self.rng.u32(..100_000));
            if hush_board::filter::find(&text).is_empty() {
                return text;
            }
        }
    }

    pub fn commonest_word(&self) -> &str {
        let mut counts: HashMap<_, usize> = HashMap::new();
        self.lines
            .iter()
            .flat_map(|line| line.split_whitespace())
            .for_each(|word| *counts.entry(word).or_default() += 1);
        counts.into_iter().max_by_key(|(_, count)| *count).unwrap().0
    }
}

/// Lines whose words follow Zipf's law, as those of a language do.
fn generate(rng: &mut Rng) -> Vec<String> {
    let words: Vec<String> =
        (0..VOCABULARY).map(|_| (0..rng.usize(2..10)).map(|_| rng.lowercase()).collect()).collect();
    let mut line = || {
        (0..rng.usize(3..22))
            .map(|_| &*words[(VOCABULARY as f64).powf(rng.f64()) as usize - 1])
            .collect::<Vec<_>>()
            .join(" ")
    };
    (0..GENERATED_LINES).map(|_| line()).collect()
}

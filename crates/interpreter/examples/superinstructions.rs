//! Chooses superinstructions from the counts of a `census` build, and prints the rows of
//! `src/threaded/handlers/superinstructions.in`. Takes the number of rows, then one census file per program.
//!
//! It greedily adds the sequences that save the most dispatches. Each program weighs the same, and
//! a sequence counts for less the more its savings come from a single one, so that the table fits
//! Java in general rather than these programs.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap as HashMap, FxHashSet};

/// As in `threaded::handlers::superinstructions`.
const LONGEST: usize = 4;
const PER_ROUND: usize = 12;

/// The instructions of one program's optimized code. Shares are of all its executed instructions.
#[derive(Default)]
struct Program {
    /// Indices into the list of names.
    ops: Vec<u16>,
    runs: Vec<f64>,
    fall_throughs: Vec<f64>,
}

impl Program {
    fn read(path: &str, names: &mut Vec<String>) -> Result<Program, Box<dyn std::error::Error>> {
        let (mut program, mut total) = (Program::default(), 0.0);
        for line in std::fs::read_to_string(path)?.lines() {
            let [tier, runs, through, name, _] = line.split('\t').collect::<Vec<_>>()[..] else {
                return Err(format!("{path} is not a census").into());
            };
            total += runs.parse::<f64>()?;
            if tier == "Optimized" && runs.parse::<f64>()? >= 500.0 {
                let known = names.iter().position(|known| known == name);
                names.extend(known.is_none().then(|| name.into()));
                program.ops.push(known.unwrap_or(names.len() - 1) as u16);
                program.runs.push(runs.parse()?);
                program.fall_throughs.push(through.parse()?);
            }
        }
        program
            .runs
            .iter_mut()
            .chain(&mut program.fall_throughs)
            .for_each(|count| *count /= total);
        Ok(program)
    }

    /// The share of executions that reach `index + length` from `index`.
    fn survival(&self, index: usize, length: usize) -> f64 {
        (index..index + length)
            .map(|at| (self.fall_throughs[at] / self.runs[at]).min(1.0))
            .product()
    }

    /// The dispatches that remain with `table`, and what each further sequence would save.
    fn simulate(&self, table: &FxHashSet<&[u16]>) -> (f64, HashMap<&[u16], f64>) {
        let end = self.ops.len();
        let sequences = |index: usize| {
            (2..=LONGEST.min(end - index)).map(move |length| &self.ops[index..index + length])
        };
        let fused = |index: usize| {
            sequences(index)
                .filter(|ops| table.contains(ops))
                .map(<[_]>::len)
                .max()
                .unwrap_or(1)
        };
        let fused: Vec<usize> = (0..end).map(fused).collect();
        // The dispatches from an instruction on until the next jump.
        let mut cost = vec![0.0; end + 1];
        for index in (0..end).rev() {
            cost[index] = 1.0 + self.survival(index, fused[index]) * cost[index + fused[index]];
        }
        let (mut dispatched, mut savings) = (vec![0.0; end + 1], HashMap::default());
        for index in 0..end {
            let jumps_in = self.runs[index]
                - index
                    .checked_sub(1)
                    .map_or(0.0, |before| self.fall_throughs[before]);
            dispatched[index] += jumps_in.max(0.0);
            dispatched[index + fused[index]] +=
                dispatched[index] * self.survival(index, fused[index]);
            for ops in
                sequences(index).filter(|ops| dispatched[index] > 1e-6 && ops.len() > fused[index])
            {
                let with = 1.0 + self.survival(index, ops.len()) * cost[index + ops.len()];
                *savings.entry(ops).or_insert(0.0) += dispatched[index] * (cost[index] - with);
            }
        }
        (dispatched.iter().sum(), savings)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let rows: usize = arguments
        .next()
        .ok_or("give the number of rows, then census files")?
        .parse()?;
    let mut names = Vec::new();
    let programs = arguments
        .map(|path| Program::read(&path, &mut names))
        .collect::<Result<Vec<_>, _>>()?;
    let mut table = FxHashSet::default();
    while table.len() < rows {
        let mut savings: HashMap<&[u16], Vec<f64>> = HashMap::default();
        for (ops, saved) in programs
            .iter()
            .flat_map(|program| program.simulate(&table).1)
        {
            savings.entry(ops).or_default().push(saved);
        }
        let worth = |ops: &[u16], saved: &[f64]| {
            let distrust = if ops.len() == 2 { 0.75 } else { 1.0 };
            saved.iter().sum::<f64>() - distrust * saved.iter().copied().fold(0.0, f64::max)
        };
        let mut ranked: Vec<_> = savings
            .iter()
            .map(|(ops, saved)| (worth(ops, saved), *ops))
            .filter(|(worth, _)| *worth > 0.0)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        // Sequences that overlap claim the same savings, so one round takes only one of them.
        let mut taken: Vec<&[u16]> = Vec::new();
        for (_, ops) in ranked.into_iter().take(4 * PER_ROUND) {
            let overlaps = |other: &&[u16]| {
                other
                    .windows(2)
                    .any(|pair| ops.windows(2).any(|own| own == pair))
            };
            if taken.len() < PER_ROUND && !taken.iter().any(overlaps) {
                taken.push(ops);
            }
        }
        if taken.is_empty() {
            break;
        }
        table.extend(taken);
    }
    println!("superinstructions! {{");
    let row = |ops: &&[u16]| {
        ops.iter()
            .map(|op| names[*op as usize].as_str())
            .collect::<Vec<_>>()
            .join(" | ")
    };
    table
        .iter()
        .map(row)
        .collect::<BTreeSet<_>>()
        .iter()
        .for_each(|row| println!("    {row};"));
    println!("}}");
    for program in &programs {
        eprintln!(
            "{:.2} dispatches per instruction",
            program.simulate(&table).0 / program.runs.iter().sum::<f64>()
        );
    }
    Ok(())
}

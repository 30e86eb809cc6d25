//! Rebuilds `docs/costs.md` and its plots: `cargo run --release -p jeton-sweep --example costs`.
//!
//! It exits with 1 if a finding is not the one that the page's text expects.

mod cases;
mod claim;
mod claims;
mod runs;

use claim::{Claim, Finding, Section, Test};
use jeton_sweep::show::{Curve, Plot, Series, title};
use jeton_workbench::Workbench;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

const INTRODUCTION: &str = "\
# Costs, claimed and measured

Each cost that Franck Butelle's lecture *Algorithmes distribués* (2022) claims stands here beside \
its measurement, with those of mutual exclusion and fault tolerance. This command \
makes the whole page, so edit `crates/sweep/examples/costs` rather than the page. Its \
`runs.rs` has the `jeton sweep` options of each case.

```sh
cargo run --release -p jeton-sweep --example costs
```

A network has n nodes, m links and diameter D; H(n) is 1 + 1/2 + … + 1/n, and log is in base 2. \
Time is counted in largest delays. \"Measured\" and \"formula\" are for the largest network, but \
a claim must hold at every size: in every run or, for a mean, within twice its 95% interval. For a \
rate, the last column is the best [fit](sweeps.md#growth-rates), which is evidence and no proof.
";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").canonicalize()?;
    let scratch = tempfile::tempdir()?;
    std::env::set_current_dir(&scratch)?;
    fs::create_dir_all(docs.join("costs"))?;
    let (workbench, mut made) = (Workbench::new(), claim::Made::new());
    let (mut body, mut refuted, mut as_expected) = (String::new(), String::new(), true);
    for section in claims::SECTIONS {
        let findings = section.claims.iter().map(|claim| claim.measure(&workbench, &mut made));
        let findings: Vec<Finding> = findings.collect::<Result<_, _>>()?;
        for (claim, finding) in section.claims.iter().zip(&findings) {
            if finding.is_confirmed != claim.is_expected {
                eprintln!(
                    "unexpected: {}: {}: {}",
                    claim.case.name,
                    claim.statement(),
                    finding.largest
                );
                as_expected = false;
            }
            if !finding.is_confirmed {
                let anchor = section.title.to_lowercase().replace(' ', "-").replace([',', ':'], "");
                let (title, statement) = (section.title, claim.statement());
                refuted += &format!("- [{title}](#{anchor}): {statement}\n");
            }
        }
        fs::write(
            docs.join(format!("costs/{}.svg", section.file)),
            plot(section, &findings).svg(),
        )?;
        body += &describe(section, &findings);
    }
    let page = format!(
        "{INTRODUCTION}\nThe runs refute these claims of the lecture, and confirm the others:\n\n{refuted}{body}"
    );
    fs::write(docs.join("costs.md"), page)?;
    Ok(if as_expected { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The claims that are about the same measure as the first.
fn plot(section: &Section, findings: &[Finding]) -> Plot {
    let measure = section.claims[0].measure;
    let mut plot = Plot { across: "nodes".to_owned(), up: title(measure), ..Plot::default() };
    let shown = section.claims.iter().zip(findings).filter(|(claim, _)| claim.measure == measure);
    for (claim, finding) in shown {
        let name = claim.case.name.to_owned();
        let series =
            plot.series.iter().position(|series| series.name == name).unwrap_or_else(|| {
                plot.series.push(Series { name, points: finding.points.clone(), is_joined: true });
                plot.series.len() - 1
            });
        if let Test::Formula(kind, formula, _) = claim.test {
            let owner = (kind != jeton_sweep::ClaimKind::LowerBound).then_some(series);
            let sizes = finding.points.iter().map(|&(nodes, _)| nodes);
            plot.add_curve(Curve {
                name: format!("{} {formula}", kind.describe()),
                kind,
                series: Vec::from_iter(owner),
                points: sizes.zip(finding.formula.iter().copied()).collect(),
                is_joined: true,
            });
        }
    }
    plot
}

fn describe(section: &Section, findings: &[Finding]) -> String {
    let Section { title, file, text, claims } = section;
    let mut above = "";
    let row = |(claim, finding): (&Claim, &Finding)| {
        let mark = if finding.is_confirmed { "" } else { "**refuted:** " };
        let (case, statement) = (claim.case.name, claim.statement());
        let case = if std::mem::replace(&mut above, case) == case { "" } else { case };
        format!("| {case} | {mark}{statement} | {} |\n", finding.largest)
    };
    format!(
        "\n## {title}\n\n{text}\n\n<img src=\"costs/{file}.svg\" width=\"640\" alt=\"{title}\">\n\n\
         | case | claim | n | measured | formula |\n|---|---|--:|--:|--:|\n{}",
        claims.iter().zip(findings).map(row).collect::<String>()
    )
}

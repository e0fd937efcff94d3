//! What a heading says about the text under it. Marks come first, because they need no language.

use super::labels;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Problems,
    /// Praise, or a list of what was checked, changed or fixed.
    NoProblems,
    /// A summary, a verdict or a list of things to do, which repeats what is said elsewhere.
    Recap,
    Unknown,
}

pub fn topic_of(title: &str) -> Topic {
    let praise = pattern!(
        r"(?i)strength|positive|praise|highlight|(?:s|looks|is|the) good|(?:done|works) well",
        r"|(?:^|[^a-z])(?:resolved|fixed|fixes\W*$|addressed|verified|checked|no (?:[a-z]+ )?(?:issues|concerns))",
        r"|^\W*why (?:this|it) (?:is correct|works)\W*$|^\W*(?:\w+ )?cases (?:handled|covered)\W*$|(?:does|did|done) right",
        r"|key (?:changes|additions|improvements|features)|improvements made|to reproduce|repro(?:duction)? steps",
        r"|references|^\W*trade-?offs\W*$|좋[은았]|긍정|강점|良い|良かった|优点|優點|亮点|positiv|fortaleza|points forts|stärken|плюсы"
    );
    let problems = pattern!(
        r"(?i)(?:^|[^a-z])(?:issue|bug|concern|problem|finding|suggestion|recommendations|improvement",
        r"|nit|blocker|blocking|critical|major|minor|must|should|required|requested|unresolved|remaining",
        r"|defect|warning|feedback|remarks|missing|to fix|problém|problème|sugerencia|sugest|mejora|melhoria)",
        r"|문제|개선|이슈|버그|부족|問題|问题|改善|指摘|建议|建議|проблем|замечани"
    );
    let recap = pattern!(
        r"(?i)^[^a-z]*(?:(?:final|overall|executive) )?(?:summary|overview|overall|verdict|conclusi|recommendation\b|assessment",
        r"|to-?do|tasks|walkthrough|what changed|changes\W*$|changes (?:made|in|reviewed|overview|summary)|outcome|resum|résumé|fazit)",
        r"|checklist|verification|scope of|risk assessment|action (?:items|plan)|next steps|요약|최종 (?:권장|의견|평가)|결론|체크리스트|まとめ|総評|結論|总结|總結|结论|итог"
    );
    let unresolved =
        pattern!(r"(?i)(?:not|partially|partly|be) (?:yet )?(?:resolved|fixed|addressed)");
    match () {
        () if unresolved.is_match(title) || has_warning_mark(title) => Topic::Problems,
        () if title.contains(['✅', '👍', '🌟', '💪', '👏']) || praise.is_match(title) => {
            Topic::NoProblems
        }
        () if recap.is_match(title) && !names_findings(title) => Topic::Recap,
        () if pattern!(r"(?i)review (?:feedback|remarks)").is_match(title) => Topic::Unknown,
        () if problems.is_match(title) || title.contains('💡') => Topic::Problems,
        () if title.contains('🟢') && labels::category(title).is_none() => Topic::NoProblems,
        () => Topic::Unknown,
    }
}

/// "Summary of findings" may be the only place that lists them.
fn names_findings(title: &str) -> bool {
    pattern!(r"(?i)findings|issues|problems|concerns|comments|feedback").is_match(title)
}

/// After findings, a list under such a title says what to do about them.
pub fn is_advice(title: &str) -> bool {
    pattern!(r"(?i)recommend|suggested fix|required (?:actions|changes)|priorit(?:y order|ies)|조치|优先级|優先順").is_match(title)
        && !pattern!(r"(?i)additional|other|further|minor|optional|nit").is_match(title)
}

pub fn has_warning_mark(title: &str) -> bool {
    title.contains(['🔴', '🟠', '🟡', '⚠', '❌', '🐛', '🐞', '🚨', '⛔', '❗'])
}

/// Whether a heading is made only of the words that groups of findings are named with.
pub fn is_category(title: &str) -> bool {
    const WORDS: &str = "a actionable additional address analysis and areas assessment before best check \
        blocker blockers blocking bug bugs changes code comments concern concerns considerations \
        correctness coverage critical defects design detailed details documentation feedback \
        findings fix fixes for found have high identified important improvement improvements issue \
        issues key low maintainability major medium merge merging minor must new nice nitpicks nits \
        non notes observations open optional or other performance possible potential practices \
        priority problems quality recommendations recommended remaining required review security \
        severity should specific still style suggestion suggestions summary test testing tests to \
        warning warnings";
    let mut words = title.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.all(|word| WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
}

/// Whether a heading is only the name of a file.
pub fn is_file_name(title: &str) -> bool {
    pattern!(r"^`[^`\s]*\.[A-Za-z][A-Za-z0-9]{0,9}`$").is_match(title)
}

pub fn is_numbered(title: &str) -> bool {
    pattern!(
        r"^[^\p{L}0-9]*(?i:issue |finding |bug )?#?[0-9]{1,2}",
        // "2.5 seconds" is an amount.
        r"(?:\\?[.):] |\.[0-9]{1,2}\.? [^a-z])"
    )
    .is_match(title)
}

/// Whether a title names a severity, a bug or a line.
pub fn is_marked(title: &str) -> bool {
    pattern!(r"(?i)^[^\p{L}0-9]*(?:bug|issue|violation) ?[:—-]\** ").is_match(title)
        || labels::severity(title).is_some()
        || labels::names_a_line(title)
}

/// Whether an item or a title is marked as done, good or only for information.
pub fn is_resolved(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    let done = pattern!(
        r"(?i)^[\s*`0-9.\\]*(?:\[x\]|✅|✔|✓|👍|~~|(?:fixed|resolved|addressed|positive)\**[:—]|(?:checked|verified|confirmed) )",
        r"|[✅✔✓]\W*(?:(?:fixed|resolved|addressed|done|good|excellent)\W*)?$|(?:[(\[]| [-–—] )(?:positive|fixed|resolved|addressed)[)\]]",
        r"|^(?:everything else|otherwise|the rest),? [a-z ]{0,16}(?:good|fine|lgtm)\W*$"
    );
    done.is_match(first_line) || labels::is_information(first_line)
}

//! The review bots that are known by default, and what is particular to each.
//!
//! One reader serves them all. Each pattern is a regular expression that ignores
//! case, and an empty one matches nothing.

/// What a bot's free text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prose {
    /// A description of the change. Only what is marked as a problem is a finding.
    Summary,
    /// Its reviews list findings, but a comment is a review only if it looks like one.
    Findings,
    /// Every comment is a whole review.
    Review,
}

#[derive(Clone, Copy, Debug)]
pub struct ReviewBot {
    pub login: &'static str,
    pub prose: Prose,
    /// Each result covers a whole run, so a clean one, or a thumbs-up, withdraws its findings.
    pub whole_runs: bool,
    /// Recognises its format in a post by another app, such as a workflow.
    pub signature: &'static str,
    /// Matches a post that is not a review.
    pub not_a_review: &'static str,
    /// Matches a post that reports no problems.
    pub clean: &'static str,
    /// Matches a post that reports problems. It wins over `clean` and `not_a_review`.
    pub problems: &'static str,
    /// Captures how many findings a post says it has.
    pub count: &'static str,
    /// Matches the title of a fold or heading in which each item or fold is a finding.
    pub sections: &'static str,
    /// Matches the title of a fold or heading that has no findings.
    pub skip: &'static str,
    /// The severity that it gives its routine remarks, if that is not a word for a minor one.
    pub routine: &'static str,
}

impl ReviewBot {
    pub const fn new(login: &'static str, prose: Prose) -> Self {
        Self {
            login,
            prose,
            whole_runs: false,
            signature: "",
            not_a_review: "",
            clean: "",
            problems: "",
            count: "",
            sections: "",
            skip: "",
            routine: "",
        }
    }
}

const COPILOT: ReviewBot = ReviewBot {
    clean: r"^#+ pull request overview|^#+ \W*(?:approval recommended|ready to approve)",
    count: r"and generated (\d+|no)(?: new)? comment|comments generated:\** (\d+)",
    sections: r"^\W*(?:previously missed|open|\d+ open findings?)(?: \(\d+\))?$",
    skip: r"what changed",
    ..ReviewBot::new("copilot-pull-request-reviewer[bot]", Prose::Summary)
};

const QODO: ReviewBot = ReviewBot {
    signature: r"^## PR (?:reviewer guide|code suggestions|compliance guide)",
    not_a_review: r"summary by qodo|^## CI feedback|\A\W*persistent (?:review|suggestions)",
    clean: r"no major issues detected|no code suggestions found",
    problems: r"(?:bugs|violations|gaps) \([1-9]",
    sections: r"focus areas for review|PR code suggestions|^\W*(?:security|custom) compliance",
    skip: r"^\W*previous |ticket compliance|duplication compliance|legend$|^\W*no .* provided|suggestion importance|estimated effort",
    ..ReviewBot::new("qodo-code-review[bot]", Prose::Summary)
};

pub const REVIEW_BOTS: &[ReviewBot] = &[
    COPILOT,
    ReviewBot { login: "Copilot", ..COPILOT },
    ReviewBot {
        not_a_review: r"auto-generated comment: (?:rate limited|review in progress|failure|autofix status) by|auto-generated reply by",
        clean: r"no actionable comments were generated",
        count: r"actionable comments posted: (\d+)",
        // Its "additional comments" are praise.
        skip: r"^\W*(?:additional comments|walkthrough|possibly related|(?:pre-merge|failed|passed) checks)",
        ..ReviewBot::new("coderabbitai[bot]", Prose::Summary)
    },
    ReviewBot {
        whole_runs: true,
        not_a_review: r"\[view task\b|\A\s*<!-- codex-pull-request-review-summary -->",
        clean: r"did(?:n.t| not) find any major issues",
        ..ReviewBot::new("chatgpt-codex-connector[bot]", Prose::Summary)
    },
    ReviewBot {
        signature: r"\A\W*claude finished @",
        ..ReviewBot::new("claude[bot]", Prose::Review)
    },
    ReviewBot {
        whole_runs: true,
        clean: r"reviewed your changes and found no (?:new )?(?:issues|bugs)",
        count: r"your changes[a-z ]* and found (\d+) potential",
        ..ReviewBot::new("cursor[bot]", Prose::Summary)
    },
    ReviewBot {
        not_a_review: r"will post my feedback shortly",
        clean: r"\A\s*## code review$",
        routine: "medium",
        ..ReviewBot::new("gemini-code-assist[bot]", Prose::Summary)
    },
    ReviewBot {
        clean: r"comment with /q ",
        ..ReviewBot::new("amazon-q-developer[bot]", Prose::Findings)
    },
    ReviewBot {
        problems: r"^## not up to standards|`[1-9]\d*` new issue",
        sections: r"^\W*(?:about this PR|low confidence findings)",
        skip: r"test suggestions",
        ..ReviewBot::new("codacy-production[bot]", Prose::Summary)
    },
    ReviewBot {
        sections: r"areas for review|PR code suggestions",
        ..ReviewBot::new("codeant-ai[bot]", Prose::Summary)
    },
    ReviewBot::new("cubic-dev-ai[bot]", Prose::Summary),
    ReviewBot {
        not_a_review: r"PR report card",
        problems: r"some issues found as part of this review",
        ..ReviewBot::new("deepsource-io[bot]", Prose::Summary)
    },
    ReviewBot::new("devin-ai-integration[bot]", Prose::Summary),
    ReviewBot {
        skip: r"for details|more details",
        ..ReviewBot::new("ellipsis-dev[bot]", Prose::Summary)
    },
    ReviewBot {
        clean: r"<kbd>[^<]*(?:approved|no issues found)</kbd>",
        sections: r"^code review",
        ..ReviewBot::new("gitar-bot[bot]", Prose::Summary)
    },
    ReviewBot {
        clean: r"confidence score: [45]/5",
        problems: r"confidence score: [0-3]/5",
        count: r"files? reviewed, (\d+|no) comment",
        skip: r"important files changed",
        ..ReviewBot::new("greptile-apps[bot]", Prose::Summary)
    },
    ReviewBot::new("kilo-code-bot[bot]", Prose::Findings),
    ReviewBot::new("kiloconnect[bot]", Prose::Findings),
    QODO,
    ReviewBot { login: "qodo-merge-pro[bot]", ..QODO },
    ReviewBot { login: "qodo-free-for-open-source-projects[bot]", ..QODO },
    ReviewBot { login: "codiumai-pr-agent-free[bot]", ..QODO },
    ReviewBot {
        not_a_review: r"start review_guide|^## reviewer.s guide",
        skip: r"sourcery|what I looked at",
        ..ReviewBot::new("sourcery-ai[bot]", Prose::Findings)
    },
];

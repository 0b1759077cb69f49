# Who joins a run, and why. Every rule whose `when` holds adds to the team;
# rules for emergencies come last, and only they may drop anything.
#
# A routes file may hold rules of its own under `teams`. One with a name from
# this file replaces it, and `NAME: off` removes it. Guards cannot be changed.
#
#   why      the reason that `muster plan` gives
#   when     values to match: a list means any of them, and "high+" means high or above
#            type, entry, level, score, risk, breadth, autonomy, emergency,
#            brainstorm (explore, define or none: where an earlier brainstorm points), and, each
#            true or false: build, unsure, vague, requirements, infrastructure
#            A type that is only a guess matches as unknown, if it would bring specialists.
#   author   who builds: developer, writer or devops; the last rule wins
#   phases   the documents to write (ideation, exploration, definition, design), and `split`
#   before   who comes before the build: the analyst gathers, a researcher researches, the
#            research-lead plans the research, the critic judges, and any other role advises
#   lead     the adviser who speaks first, if anyone advises
#   judges   who judges each change; `final` judges only the finished branch
#   prd, architecture, audit   who reviews that beside the critic, or in an audit the reviewer
#   drop     what an emergency takes away: before (with the phases) or judges

# The entry picks the phases.
question:
  why: a question from moderate up goes through the research loop
  when: {entry: question, level: moderate+}
  before: [research-lead, researcher]
brainstorm:
  why: a brainstorm is a conversation that ends in a brief
  when: {entry: brainstorm}
  phases: [ideation]
explore-idea:
  why: an idea is shaped and researched side by side
  when: {entry: explore-idea}
  before: [ideator, researcher]
explore-idea-documents:
  why: an idea from moderate up gets a brief and written findings
  when: {entry: explore-idea, level: moderate+}
  phases: [ideation, exploration]
audit:
  why: an audit starts by reading the code
  when: {entry: audit}
  before: [researcher]
security-audit:
  why: the audit is about security
  when: {entry: audit, type: security}
  audit: [security]
wide-research:
  why: research from complex up needs more than one worker
  when: {level: complex+}
  before: [research-lead]
strategy:
  why: a strategy is defined, designed and planned
  when: {entry: strategy}
  before: [strategist, architect, planner]
defined:
  why: a project or strategy from moderate up gets a PRD and an architecture
  when: {entry: [new-project, strategy], level: moderate+}
  phases: [definition, design]
vague-project:
  why: the project is vague, so it is explored first
  when: {entry: new-project, level: moderate+, vague: true, brainstorm: none}
  phases: [exploration]
open-project:
  why: the project is complex and lists no requirements, so it is explored first
  when: {entry: new-project, level: complex+, requirements: false, brainstorm: none}
  phases: [exploration]
untested-idea:
  why: half or more of the brief's assumptions are unknown
  when: {entry: new-project, brainstorm: explore}
  phases: [exploration]
brainstormed:
  why: a brainstormed idea is defined and designed before it is built
  when: {entry: new-project, brainstorm: [explore, define]}
  phases: [definition, design]
large-feature:
  why: a complex feature gets a PRD and an architecture
  when: {entry: feature, level: complex+}
  phases: [definition, design]
large-rework:
  why: a complex refactoring or migration gets an architecture
  when: {entry: [refactor, migrate], level: complex+}
  phases: [design]
migration:
  why: a migration starts from design
  when: {entry: migrate, level: simple+}
  before: [architect]

# The type picks the author.
code:
  why: writes the change
  author: developer
documentation:
  why: the change is to documentation
  when: {type: documentation, build: true}
  author: writer
  lead: writer
infrastructure:
  why: the change is to infrastructure
  when: {type: infrastructure, build: true}
  author: devops
  lead: devops

# The level adds depth.
unsure:
  why: the first look is unsure
  when: {unsure: true, build: true}
  before: [analyst]
code-review:
  why: every change above trivial is reviewed
  when: {build: true, level: simple+, type: [security, infrastructure, research, bug_fix, feature, refactoring, strategic, unknown]}
  judges: [reviewer]
prose-review:
  why: documentation above trivial is judged by the critic
  when: {build: true, level: simple+, type: documentation}
  judges: [critic]
criteria:
  why: from moderate up, criteria are stated first and judged last
  when: {build: true, level: moderate+}
  before: [analyst]
  final: [qa]
design-advice:
  why: a moderate feature, refactoring or migration needs a design
  when: {entry: [new-project, feature, refactor, migrate], level: moderate+}
  before: [architect]
plan-advice:
  why: a moderate feature needs a plan
  when: {entry: [new-project, feature], level: moderate+}
  before: [planner]
split:
  why: complex work is split into tasks
  when: {build: true, level: complex+}
  phases: [split]
second-opinions:
  why: at a score of 11 or more, documents get a second judge
  when: {score: 11+}
  prd: [researcher]
  architecture: [security]

# Breadth and type add specialists.
wide-fix:
  why: the fix takes several steps
  when: {entry: [bug-fix, debug], breadth: multi_step+}
  before: [analyst]
wide-feature:
  why: the feature takes several steps
  when: {entry: [new-project, feature], breadth: multi_step+}
  before: [analyst, planner]
many-domains:
  why: the change touches more than two domains
  when: {build: true, breadth: multi_domain}
  before: [critic]
feature-in-many-domains:
  why: the feature touches more than two domains, so it starts from definition
  when: {entry: [new-project, feature], breadth: multi_domain}
  before: [strategist, architect]
security:
  why: security advises first on security work
  when: {build: true, type: security}
  before: [security]
  lead: security
grave-security:
  why: critical security work in many domains is analysed first
  when: {build: true, type: security, breadth: multi_domain, risk: critical}
  lead: analyst
grave-security-design:
  why: critical security work in many domains needs a design
  when: {build: true, type: security, breadth: multi_domain, risk: critical, infrastructure: false}
  before: [architect]
grave-security-infrastructure:
  why: critical security work touches infrastructure
  when: {build: true, type: security, breadth: multi_domain, risk: critical, infrastructure: true}
  before: [devops]

# Risk adds guards around a build.
high-risk:
  why: a guard at high risk and above
  when: {build: true, risk: high+}
  guard: true
  before: [security]
  final: [qa]
critical-risk:
  why: a guard at critical risk
  when: {build: true, risk: critical}
  guard: true
  before: [analyst, critic]
  final: [security]

# Emergencies.
incident:
  why: an incident goes straight to the developer, with security
  when: {emergency: incident, build: true}
  drop: [before]
  author: developer
  judges: [security]
breach:
  why: a breach puts security first
  when: {emergency: breach}
  before: [security]
  lead: security
revert:
  why: a revert is devops alone
  when: {emergency: revert, build: true}
  drop: [before, judges]
  author: devops

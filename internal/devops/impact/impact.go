// Package impact counts what a plan or a diff would create, change, replace and delete, and rates the risk of that.
//
// No model has a say in it. Where a text is of no form that it knows, it says so and counts nothing.
// The risk of such a text is never low.
package impact

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/devops"
	"temper/internal/lazy"
)

// An Action is what happens to a resource.
type Action string

// The actions. NoOp is a move, an import or a release from management.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// A Risk is a level of risk.
type Risk string

// The levels.
const (
	Low      Risk = "low"
	Medium   Risk = "medium"
	High     Risk = "high"
	Critical Risk = "critical"
)

// Rank orders the levels from 0 up. It is -1 for what is none.
func (r Risk) Rank() int { return slices.Index([]Risk{Low, Medium, High, Critical}, r) }

// Unknown is the Format of a text in which nothing could be counted.
const Unknown = "unknown"

// A Change is what happens to one resource, or to a file that names none. Its names in JSON are DojOps'.
type Change struct {
	Resource string `json:"resource"`
	Action   Action `json:"action"`
	// Attribute names what forces a replacement.
	Attribute string `json:"attribute,omitempty"`

	// kind is the resource's type, and is empty for a file.
	kind string
	// detail is its part of the text, with + before what is new. It may hold secrets.
	detail string
	// planned is true if the detail is a plan's, and not a diff's.
	planned bool
	// private is true for a file of state or keys.
	private bool
	risk    Risk
	// reasons say why that is high or critical.
	reasons []string
}

// Counts are the changes by action.
type Counts struct {
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%d to create, %d to update, %d to replace, %d to delete", c.Create, c.Update,
		c.Replace, c.Delete)
}

// An Impact is what the code makes of a text.
type Impact struct {
	// Format is terraform-plan, terraform-json, kubernetes, diff or Unknown.
	Format  string   `json:"format"`
	Counts  Counts   `json:"counts"`
	Changes []Change `json:"changes"`
	Risk    Risk     `json:"riskLevel"`
	Factors []string `json:"riskFactors"`

	text string
}

// Assess reads a Terraform or OpenTofu plan, the output of kubectl or helm diff, or a unified diff.
// The riskiest changes come first.
func Assess(text string) (i Impact, err error) {
	lines := withoutPrefixes(text)
	i = Impact{Format: Unknown, Changes: []Change{}, Risk: Low, Factors: []string{}, text: strings.Join(lines, "\n")}
	if strings.TrimSpace(text) == "" {
		i.Format = "diff"
		return i, nil
	}
	known, err := i.readJSON(lines)
	if err != nil {
		return i, err
	}
	// A diff may be that of a file which quotes a plan, and a plan has lines that start with + and -.
	for _, read := range []func([]string) bool{i.readUnified, i.readPlan, i.readReport, i.readFragment} {
		known = known || read(lines)
	}
	if i.Format != "diff" &&
		(strings.Contains(i.text, "but then encountered a problem") || strings.Contains(i.text, "Planning failed.")) {
		return i, errFailedPlan()
	}
	i.rate()
	if !known {
		i.Risk = Medium
	} else if why := i.unfinished(lines); why != "" {
		i.Risk, i.Factors = slices.MaxFunc([]Risk{i.Risk, Medium}, byRank), append(i.Factors, why)
	}
	return i, nil
}

func byRank(a, b Risk) int { return a.Rank() - b.Rank() }

// unfinished says why a plan's text may not have all that would change, or is empty.
func (i *Impact) unfinished(lines []string) string {
	isError := func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, "│ "), "Error: ") }
	switch {
	case i.Format != "terraform-plan":
	case slices.ContainsFunc(lines, isError):
		return "part of the plan failed, so more may change"
	case len(i.Changes) > 0 && !slices.ContainsFunc(lines, planTotal().MatchString):
		return "the plan is cut off before its total, so more may change"
	}
	return ""
}

// Hazards says why edits of files are of high risk, apart from what they remove.
func Hazards(updates []devops.Update) (reasons []string) {
	var patches []patch
	for _, u := range updates {
		whole, err := u.Whole()
		if err != nil {
			reasons = append(reasons, u.Path+" cannot be compared with what it was")
		}
		patches = append(patches, split(strings.Split(whole, "\n"))...)
	}
	i := Impact{Changes: declaredChanges(patches)}
	i.rate()
	for _, c := range i.Changes {
		if c.Action != Delete {
			reasons = append(reasons, c.reasons...)
		}
	}
	return reasons
}

var (
	// stateful matches the types of resource that hold data or keys, which are gone with them.
	stateful = lazy.Regexp(
		`(?i)^(?:PersistentVolume(?:Claim)?|Namespace|StatefulSet|CustomResourceDefinition|volume)$|` +
			`_(?:db_instance|(?:rds|rds_global|docdb|neptune|redshift|elasticache|memorydb|msk|database)_cluster|` +
			`replication_group|database(?:_instance)?|dynamodb_table|bucket|` +
			`volume|disk|file_system|kms_key|crypto_key|key_vault|secretsmanager_secret|` +
			`secret_manager_secret|storage_(?:account|container|share)|resource_group|user_pool|` +
			`(?:sql|mysql|postgresql)(?:_flexible)?_server|cosmosdb_account|` +
			`bigquery_(?:dataset|table)|(?:spanner|bigtable|redis|filestore)_instance|` +
			`(?:opensearch|elasticsearch)_domain|backup_vault|ecr_repository|kinesis_stream|` +
			`volume_claim(?:_v1)?|namespace(?:_v1)?)$|^google_project$`)
	guarding = lazy.Regexp(
		`(?i)_iam_|security_group|security_rule|network_acl|firewall|role_assignment|bucket_(?:policy|acl)|` +
			`public_access_block|^(?:(?:Cluster)?Role(?:Binding)?|NetworkPolicy|Secret)$`)
)

// rate gives each change its risk, and the whole the highest of them.
func (i *Impact) rate() {
	var counted Counts
	factors := map[Risk][]string{}
	for n := range i.Changes {
		c := &i.Changes[n]
		raise := func(risk Risk, why string) {
			factors[risk], c.reasons = append(factors[risk], why), append(c.reasons, why)
			if risk.Rank() > c.risk.Rank() {
				c.risk = risk
			}
		}
		c.risk = Low
		if count := map[Action]*int{
			Create: &counted.Create, Update: &counted.Update, Replace: &counted.Replace, Delete: &counted.Delete,
		}[c.Action]; count != nil {
			*count++
		}
		switch gone := c.Action == Delete || c.Action == Replace; {
		case gone && stateful().MatchString(c.kind):
			raise(Critical, fmt.Sprintf("%s is %sd, and its data with it", c.Resource, c.Action))
		case gone && c.kind != "":
			raise(High, fmt.Sprintf("%s is %sd", c.Resource, c.Action))
		case c.Action != NoOp && guarding().MatchString(c.kind):
			raise(High, fmt.Sprintf("%s is %sd, and controls access", c.Resource, c.Action))
		case gone || c.Action == Update:
			c.risk = Medium
		}
		if c.Action != Delete {
			c.weighEdits(raise)
		}
		if c.risk.Rank() > i.Risk.Rank() {
			i.Risk = c.risk
		}
	}
	slices.SortStableFunc(i.Changes, func(a, b Change) int { return byRank(b.risk, a.risk) })
	i.Factors = slices.Compact(slices.Concat(factors[Critical], factors[High], i.reconcile(counted), []string{}))
	const most = 30
	if len(i.Factors) > most {
		i.Factors = append(i.Factors[:most], fmt.Sprintf("and %d more", len(i.Factors)-most))
	} else if i.Factors == nil {
		i.Factors = []string{}
	}
}

// reconcile settles the counts. Until then they are the totals that a plan gives of itself, in which a replacement
// is a creation and a deletion. What those have beyond the changes that were listed counts too.
func (i *Impact) reconcile(listed Counts) []string {
	beyond := Counts{
		Create: max(i.Counts.Create-listed.Create-listed.Replace, 0), Update: max(i.Counts.Update-listed.Update, 0),
		Delete: max(i.Counts.Delete-listed.Delete-listed.Replace, 0),
	}
	i.Counts = (Counts{
		listed.Create + beyond.Create, listed.Update + beyond.Update, listed.Replace, listed.Delete + beyond.Delete,
	})
	if beyond == (Counts{}) {
		return nil
	}
	if beyond.Delete > 0 && i.Risk != Critical {
		i.Risk = High
	} else if beyond.Update > 0 && i.Risk == Low {
		i.Risk = Medium
	}
	return []string{"part of the plan is missing: its total has " + beyond.String() + " that it does not list"}
}

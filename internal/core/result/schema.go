package result

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"muster/internal/core/triage"
)

// MaxWorkers bounds a research plan.
const MaxWorkers = 10

// Schema returns the JSON Schema of a kind's result. It travels with every call, so it is small.
func Schema(kind Kind) []byte { return encode(schemaOf(kind)) }

// PlainSchema is Schema with a type for every value and properties for every object, as Gemini's API demands. Parse reads what it yields.
func PlainSchema(kind Kind) []byte { return encode(plain(schemaOf(kind))) }

// StrictSchema is PlainSchema in OpenAI's strict subset: every property is required,
// an optional one may be null, and no object is open. Parse reads what it yields.
func StrictSchema(kind Kind) []byte { return encode(strict(plain(schemaOf(kind)))) }

func encode(s *jsonschema.Schema) []byte {
	data, err := json.Marshal(s)
	if err != nil {
		panic(err) // The schemas are fixed, and the tests encode each.
	}
	return data
}

// schemaOf returns the schema of a kind's result. It leaves out cost_usd, though Parse reads it: a program knows its cost, but a model would guess.
func schemaOf(kind Kind) *jsonschema.Schema {
	return object(slices.Concat([]field{required("summary", str(""))}, kindFields(kind), sharedFields())...)
}

func kindFields(kind Kind) []field {
	switch kind {
	case Gather:
		return []field{
			optional("criteria", statedCriteria()), optional("files", strs()),
			optional("type", oneOf(triage.Types...)), optional("risk", oneOf(triage.Risks...)),
			optional("scores", scores()), optional("skip", strs()), optional("split", flag("")), reroute(),
		}
	case Answer:
		return []field{reroute()}
	case Advise:
		return []field{optional("winner", str("only when settling a conflict: the role that prevails"))}
	case Select:
		return []field{required("winner", &jsonschema.Schema{Type: "integer", Description: "the attempt's number"})}
	case Infer:
		return []field{optional("settings", object(optional("checks", strs()), optional("setup", strs())))}
	case Split:
		return []field{optional("tasks", list(object(
			required("id", str("")), required("title", str("")), optional("details", str("")), optional("epic", str("")),
			optional("needs", list(str("task id"))), optional("writes", list(str("glob"))),
			optional("criteria", statedCriteria()),
		)))}
	case Document:
		return []field{optional("commit_message", str("for the commit of the document, in the style of git log"))}
	case Build:
		return []field{optional("commit_message", str("")), optional("criteria", statedCriteria()), reroute()}
	case Review:
		return append([]field{
			required("verdict", oneOf(Approve, Reject)),
			optional("findings", list(object(optional("severity", oneOf(Blocking, Advisory)), required("text", str("")), optional("path", str(""))))),
			optional("criteria", list(object(required("id", str("")), required("ok", flag("")), optional("evidence", str("")), optional("overruled", flag(""))))),
			optional("fixed", list(str("finding id"))),
			optional("confidence", between("number", 0, 1)),
		}, doubtFields()...)
	case ResearchPlan:
		plans := list(object(
			required("worker_type", str("researcher-web, researcher-codebase or researcher-library")),
			required("specific_objective", str("")), optional("closes", gaps()),
		))
		plans.MinItems, plans.MaxItems = new(1), new(MaxWorkers)
		return []field{required("delegation_plans", plans)}
	case Research:
		return append([]field{
			required("confidence", between("number", 0, 1)), optional("sources", list(str("path:line or URL"))),
			optional("confidence_breakdown", &jsonschema.Schema{Description: "the sources' quality, agreement and age"}),
			optional("suggested_approach", str("")), optional("answered", gaps()),
		}, doubtFields()...)
	case Crosscheck:
		return []field{optional("answered", gaps())}
	}
	return nil
}

func sharedFields() []field {
	positions := &jsonschema.Schema{Type: "object", Description: "by role", AdditionalProperties: str("")}
	return []field{
		optional("questions", list(object(
			required("text", str("")), optional("blocking", flag("")), optional("default", str("")), optional("options", strs()),
		))),
		optional("decisions", list(object(
			required("title", str("")), optional("rationale", str("")), optional("strategic", flag("")), optional("options", strs()), optional("replaces", str("id")),
		))),
		optional("conflicts", list(object(required("topic", str("")), required("positions", positions)))),
		optional("lessons", strs()),
	}
}

func reroute() field {
	return optional("reroute", object(
		optional("entry", oneOf(triage.Entries...)), optional("type", oneOf(triage.Types...)), optional("level", oneOf(triage.Levels...)), required("why", str("")),
	))
}

func statedCriteria() *jsonschema.Schema {
	return list(object(
		required("text", str("")),
		optional("check", str("shell command; exit 0 means all is well, for an anti too")),
		optional("anti", flag("must not happen")),
	))
}

func scores() *jsonschema.Schema {
	var factors []field
	for _, name := range []string{"scope", "clarity", "risk", "codebase", "dependencies"} {
		factors = append(factors, optional(name, between("integer", 1, 3)))
	}
	return object(factors...)
}

func doubtFields() []field {
	return []field{optional("low_confidence_rationale", str("")), optional("open_questions", strs())}
}

// plain rewrites s in place. A map becomes a list of pairs, and a value of any type a string.
func plain(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.AdditionalProperties != nil:
		return list(object(required("role", str("")), required("text", s.AdditionalProperties)))
	case s.Items != nil:
		s.Items = plain(s.Items)
	case s.Type == "":
		s.Type = "string"
	}
	for name, property := range s.Properties {
		s.Properties[name] = plain(property)
	}
	return s
}

// strict rewrites a plain schema in place.
func strict(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Items != nil:
		s.Items = strict(s.Items)
	case s.Type == "object":
		for name, property := range s.Properties {
			s.Properties[name] = strict(property)
			if !slices.Contains(s.Required, name) {
				allowNull(s.Properties[name])
			}
		}
		s.Required = s.PropertyOrder
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}} // Encodes as false.
	}
	return s
}

func allowNull(s *jsonschema.Schema) {
	s.Type, s.Types = "", []string{s.Type, "null"}
	if s.Enum != nil {
		s.Enum = append(s.Enum, nil)
	}
}

type field struct {
	name     string
	schema   *jsonschema.Schema
	required bool
}

func required(name string, s *jsonschema.Schema) field { return field{name, s, true} }
func optional(name string, s *jsonschema.Schema) field { return field{name, s, false} }

func object(fields ...field) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range fields {
		s.Properties[f.name] = f.schema
		s.PropertyOrder = append(s.PropertyOrder, f.name)
		if f.required {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}

func list(item *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: item}
}

func str(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

func flag(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "boolean", Description: description}
}

func strs() *jsonschema.Schema { return list(str("")) }
func gaps() *jsonschema.Schema { return list(str("gap id")) }

func between(numeric string, lowest, highest float64) *jsonschema.Schema {
	return &jsonschema.Schema{Type: numeric, Minimum: &lowest, Maximum: &highest}
}

func oneOf[T ~string](values ...T) *jsonschema.Schema {
	s := str("")
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}

package agent

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"muster/internal/core/text"
	"muster/internal/work/paths"
)

// claudeRequest asks for a permission that neither claude's rules nor its mode give. What a rule denies is never asked.
type claudeRequest struct {
	Subtype string    `json:"subtype"`
	CallID  string    `json:"tool_use_id"`
	Tool    string    `json:"tool_name"`
	Input   toolInput `json:"input"`

	Reason     string `json:"decision_reason"`
	ReasonType string `json:"decision_reason_type"`
	// Routine is unset for what claude holds to be dangerous, such as removing a home folder.
	Routine bool `json:"classifier_approvable"`
	// AskRule is set when the user wants to be asked.
	AskRule          json.RawMessage `json:"matched_ask_rule"`
	ManagedRulesOnly bool            `json:"managed_rules_only"`
}

// claudeMessage is a line of claude's input: the prompt, or the answer to a request.
type claudeMessage struct {
	Type    string `json:"type"`
	Message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"message,omitzero"`
	Response struct {
		Subtype   string `json:"subtype"`
		RequestID string `json:"request_id"`
		Decision  struct {
			Behavior string `json:"behavior"`
			Message  string `json:"message,omitempty"`
		} `json:"response"`
	} `json:"response,omitzero"`
}

func (m claudeMessage) line() string {
	data, _ := json.Marshal(m) // Strings always encode.
	return string(data) + "\n"
}

// wrapperWait is how long a script that stands in for claude may be silent before it is taken to wait for the end of its input. Tests shorten it.
var wrapperWait = 15 * time.Second

// openInput returns an input that starts with the prompt, and stays open for answers until claude has a result.
func (s *claudeStream) openInput(prompt string) (input io.Reader, end func()) {
	message := claudeMessage{Type: "user"}
	message.Message.Role, message.Message.Content = "user", prompt
	var answers *io.PipeReader
	answers, s.input = io.Pipe()
	wrapped := isScript(s.command[0]) // claude itself may be slow to start, but never waits.
	timer := time.AfterFunc(wrapperWait, func() {
		s.locked(func() {
			if wrapped && !s.heard {
				s.log.print(s.command[0] + " is silent, so its input is ended. It cannot be allowed to edit files such as .npmrc.")
				_ = s.input.Close()
			}
		})
	})
	return io.MultiReader(strings.NewReader(message.line()), answers), func() { _, _ = timer.Stop(), answers.Close() }
}

func isScript(program string) bool {
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2)) // What cannot be read is no script.
	return string(start) == "#!"
}

const claudeManagedRulesOnly = "may run only the commands that your company's managed settings allow (allowManagedPermissionRulesOnly)"

func (s *claudeStream) decide(id string, r claudeRequest) {
	answer := claudeMessage{Type: "control_response"}
	answer.Response.Subtype, answer.Response.RequestID = "success", id
	decision := &answer.Response.Decision
	if decision.Behavior = "allow"; !s.editsOwnFile(r) {
		decision.Behavior, decision.Message = "deny", strings.TrimSpace("Nobody is here to approve this. "+r.Reason)
		s.refuseCall(r.CallID, r.Tool, r.Input)
		if r.ManagedRulesOnly {
			s.hindrance = s.name + " " + claudeManagedRulesOnly + ": " + policyFix
		}
	}
	if s.input != nil { // This does not wait, since claude may be too busy writing to read.
		go func() { _, _ = io.WriteString(s.input, answer.line()) }() // It fails only once claude has no more use for it.
	}
}

// refuseCall notes a refusal once. claude tells of it up to three times, and spells its path in different ways.
func (s *claudeStream) refuseCall(id, tool string, input toolInput) {
	if id == "" || !slices.Contains(s.denied, id) {
		s.denied = append(s.denied, id)
		s.refuse(tool + " " + input.subject())
	}
}

// editsOwnFile reports whether claude asks only because a file of the worktree is one that it calls sensitive, such as .npmrc.
// No allow rule lifts that. The worktree's repository stays guarded, and nothing is approved that the user or a company keeps for a person.
func (s *claudeStream) editsOwnFile(r claudeRequest) bool {
	if r.Subtype != "can_use_tool" || s.Access != Write || !r.Routine || r.AskRule != nil || r.ReasonType == "rule" || r.ManagedRulesOnly {
		return false
	}
	file := r.Input.Path
	if r.Tool == "Bash" {
		// claude names the file only in its reason, and gives one reason for a whole list of commands.
		named := text.Regexp(` to (?:edit|write to) (/.*?)(?: which is |, but you )`).FindStringSubmatch(r.Reason)
		if named == nil || !s.hasWhole("Bash") || s.users.asksAbout(r.Input.Command) {
			return false
		}
		file = named[1]
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.Dir, file)
	}
	file, root := paths.Real(file), paths.Real(s.Dir)
	return paths.Below(file, root) && !paths.Within(file, filepath.Join(root, ".git"))
}

package app

import (
	"os"
	"strings"

	"muster/internal/config"
	"muster/internal/core/settings"
	"muster/internal/core/text"
	"muster/internal/work/agent"
)

// Configuration returns each effective setting, with those that a run would find for itself.
func (a *App) Configuration() ([]config.Value, error) {
	loaded, err := config.Load(a.Root(), a.Env, config.Flags{})
	if err != nil {
		return nil, err
	}
	for _, notice := range loaded.Notices {
		a.Notice(notice)
	}
	detected := map[string]string{}
	detected["agent"], _ = agent.Default(a.Env)
	if a.checkout != nil {
		found := loaded.Settings
		a.detect(&found, os.DirFS(a.Root()))
		detected["checks"], detected["setup"] = commandsOf(found.Checks), commandsOf(found.Setup)
	}
	masker := text.NewMasker(a.Env)
	for i, value := range loaded.Values {
		if found := detected[value.Key]; found != "" && value.Source == "default" {
			value.Value, value.Source = found, "detected"
		}
		value.Value = masker.Mask(value.Value)
		loaded.Values[i] = value
	}
	return loaded.Values, nil
}

func commandsOf(checks []settings.Check) string {
	return strings.Join(settings.Commands(checks), " · ")
}

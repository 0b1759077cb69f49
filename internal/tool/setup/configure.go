package setup

import (
	"os"

	"muster/internal/app"
	"muster/internal/config"
	"muster/internal/core/settings"
	"muster/internal/work/agent"
)

// Configuration returns each effective setting, with those that a run would find for itself.
func Configuration(a *app.App) ([]config.Value, error) {
	loaded, err := a.LoadConfig(config.Flags{})
	if err != nil {
		return nil, err
	}
	detected := map[string]string{}
	detected["agent"], _ = agent.Default(a.Env)
	if a.Checkout != nil {
		found := loaded.Settings
		a.Detect(&found, os.DirFS(a.Root()))
		detected["checks"], detected["setup"] = settings.OneLine(found.Checks), settings.OneLine(found.Setup)
	}
	masker := a.Masker()
	for i, value := range loaded.Values {
		if found := detected[value.Key]; found != "" && value.Source == "default" {
			value.Value, value.Source = found, "detected"
		}
		value.Value = masker.Mask(value.Value)
		loaded.Values[i] = value
	}
	return loaded.Values, nil
}

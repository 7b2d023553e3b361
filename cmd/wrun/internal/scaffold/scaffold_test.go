package scaffold

import (
	"strings"
	"testing"
)

func TestComponentName(t *testing.T) {
	for folder, want := range map[string]string{
		"demo": "demo", "My-Plugin.v2": "my_plugin_v2", `a"); evil("`: "a_evil", "2048": "my_2048",
		"host": "my_host", "日本": "my", strings.Repeat("x", 99): strings.Repeat("x", 48),
	} {
		if got := componentName(folder); got != want {
			t.Errorf("componentName(%q) = %q, want %q", folder, got, want)
		}
	}
}

func TestEachTemplateHasItsSource(t *testing.T) {
	for _, language := range Languages() {
		files, err := language.files("demo")
		if source := string(files[language.Source]); err != nil || !strings.Contains(source, `"demo"`) {
			t.Errorf("%s: %v; %s does not name the component:\n%s", language.Name, err, language.Source, source)
		}
	}
}

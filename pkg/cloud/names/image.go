package names

import (
	"strings"
	"text/template"
)

// ImagePattern fills in an imageLookupFormat.
func ImagePattern(format, baseOS, kubernetesVersion, architecture string) (string, error) {
	parsed, err := template.New("imageLookupFormat").Parse(format)
	if err != nil {
		return "", err
	}
	var pattern strings.Builder
	err = parsed.Execute(&pattern, struct{ BaseOS, K8sVersion, Arch string }{baseOS, strings.TrimPrefix(kubernetesVersion, "v"), architecture})
	return pattern.String(), err
}

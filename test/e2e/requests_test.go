package e2e

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/drover/drover/test/lab/front"
)

// given adds the fields of a YAML mapping to a spec, as a user would write them.
func given[T any](spec *T, format string, args ...any) {
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), spec); err != nil {
		panic(err)
	}
}

// carriedOut returns the manager's writes of an action that AWS has accepted.
func (w *world) carriedOut(action string) []front.Record {
	return slices.DeleteFunc(w.calls(), func(r front.Record) bool { return r.Action != action || r.Code != "" })
}

// holding matches the parameters of a call by names and values.
func holding(pairs ...string) OmegaMatcher {
	var matchers []OmegaMatcher
	for pair := range slices.Chunk(pairs, 2) {
		matchers = append(matchers, HaveKeyWithValue(pair[0], pair[1:]))
	}
	return And(matchers...)
}

// sentWith matches a call to one of the query APIs.
func sentWith(pairs ...string) OmegaMatcher { return HaveField("Parameters", holding(pairs...)) }

// launchedWith matches an instance by the parameters of its RunInstances call.
func launchedWith(pairs ...string) OmegaMatcher { return HaveField("Launch", holding(pairs...)) }

// mentioning matches a text that has all the phrases.
func mentioning(phrases ...string) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, phrase := range phrases {
		matchers = append(matchers, ContainSubstring(phrase))
	}
	return And(matchers...)
}

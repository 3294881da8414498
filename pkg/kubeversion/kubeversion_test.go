package kubeversion

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOf(t *testing.T) {
	for text, minor := range map[string]Minor{
		"1.34": 34, "v1.34": 34, "v1.34.2": 34, "1.30.0": 30, "v1.34.0-eks-abc1234": 34,
		"": 0, "1": 0, "v2.1": 0, "1.034": 0, "1.34.": 0, "1. 34": 0, "latest": 0,
	} {
		NewWithT(t).Expect(Of(text)).To(Equal(minor), text)
	}
}

func FuzzOf(f *testing.F) {
	f.Add("v1.34.2-eks-abc")
	f.Add("1.99999999999999999999")
	f.Fuzz(func(t *testing.T, text string) {
		if minor := Of(text); minor != 0 {
			NewWithT(t).Expect(strings.TrimPrefix(text, "v") + ".").To(HavePrefix(minor.String() + "."))
		}
	})
}

package feature

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestSet(t *testing.T) {
	g, gates := NewWithT(t), Defaults()
	g.Expect(gates.Set("ExternalResourceGC=false, ROSA = true,")).To(Succeed())
	g.Expect([]bool{gates[ExternalResourceGC], gates[AutoControllerIdentityCreator]}).To(Equal([]bool{false, true}))
	g.Expect(gates.Idle()).To(ConsistOf(Gate("ROSA")))

	again := Defaults()
	g.Expect(again.Set(gates.String())).To(Succeed())
	g.Expect(again).To(Equal(gates))

	g.Expect(gates.Set("Typo=true")).To(MatchError(ContainSubstring(`unknown feature gate "Typo"`)))
	g.Expect(gates.Set("ExternalResourceGC")).To(MatchError(ContainSubstring("must be true or false")))
}

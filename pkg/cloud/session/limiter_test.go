package session

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/drover/drover/pkg/cloud/awserr"
)

func TestCallsStayWithinThePublishedRate(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(10, 11))
	l, start, sent := &limiter{buckets: map[string]*bucket{}}, time.Unix(1e9, 0), 0
	for elapsed := time.Duration(0); elapsed < time.Minute; elapsed += time.Duration(random.IntN(100)) * time.Millisecond {
		if l.take(start.Add(elapsed), "EC2", "RunInstances") == nil {
			sent++
		}
		g.Expect(sent).To(BeNumerically("<=", 5+2*elapsed.Seconds()))
	}
	g.Expect(sent).To(BeNumerically(">=", 120), "the allowance is used")
}

func TestAfterThrottlingCallersGetTurnsOneAfterAnother(t *testing.T) {
	g, l, now := NewWithT(t), &limiter{buckets: map[string]*bucket{}}, time.Unix(1e9, 0)
	l.drain(now, "EC2", "CreateNatGateway")
	for turn := range 3 {
		limited, _ := errors.AsType[*awserr.LimitedError](l.take(now, "EC2", "CreateNatGateway"))
		g.Expect(limited).To(HaveField("RetryAfter", time.Duration(turn+1)*time.Second))
	}
	g.Expect(l.take(now, "EC2", "DescribeVpcs")).To(Succeed())
}

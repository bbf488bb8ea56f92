package compat

import (
	"testing"

	"github.com/sorreldb/sorrel/test/program"
)

func TestMain(m *testing.M) { program.RunMostlyWaiting(m) }

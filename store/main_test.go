package store_test

import (
	"os"
	"testing"

	"crosstalk/internal/testkit/testpg"
)

func TestMain(m *testing.M) { os.Exit(testpg.Main(m)) }

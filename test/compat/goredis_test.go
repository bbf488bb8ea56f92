package compat

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestGoRedis(t *testing.T) {
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("RESP", protocol), func(t *testing.T) {
			ctx := t.Context()
			client := redis.NewClient(&redis.Options{Addr: startSorrel(t), Protocol: protocol, DB: 2, ClientName: "smoke"})
			defer client.Close()
			expect := func(want any) func(any, error) { return expectResult(t, want) }
			expect("smoke")(client.ClientGetName(ctx).Result())
			expect("OK")(client.Set(ctx, "s", "a\r\nb", time.Hour).Result())
			expect([]any{"a\r\nb", nil})(client.MGet(ctx, "s", "none").Result())
			expect(1.5)(client.IncrByFloat(ctx, "f", 1.5).Result())
			expect(int64(2))(client.HSet(ctx, "h", "a", 1, "b", 2).Result())
			expect(map[string]string{"a": "1", "b": "2"})(client.HGetAll(ctx, "h").Result())
			expect(int64(2))(client.RPush(ctx, "l", "x", "y").Result())
			expect([]string{"y", "x"})(client.RPopCount(ctx, "l", 5).Result())
			expect(int64(2))(client.SAdd(ctx, "set", 7, 3).Result())
			expect([]string{"3", "7"})(client.SMembers(ctx, "set").Result())
			ranked := []redis.Z{{Score: 0.5, Member: "a"}, {Score: 2, Member: "b"}}
			expect(int64(2))(client.ZAdd(ctx, "z", ranked...).Result())
			expect(ranked)(client.ZRangeWithScores(ctx, "z", 0, -1).Result())
			if err := client.Get(ctx, "none").Err(); !errors.Is(err, redis.Nil) {
				t.Errorf("GET of no key: %v", err)
			}
			if err := client.Get(ctx, "h").Err(); !redis.HasErrorPrefix(err, "WRONGTYPE") {
				t.Errorf("GET of a hash: %v", err)
			}
			commands, err := client.Command(ctx).Result()
			expect(true)(commands["get"] != nil && commands["get"].ReadOnly, err)

			var written []string
			pipe := client.Pipeline()
			for i := range 1000 {
				written = append(written, fmt.Sprintf("user:%04d", i))
				pipe.Set(ctx, written[i], i, 0)
			}
			results, err := pipe.Exec(ctx)
			expect(len(written))(len(results), err)
			scan := client.Scan(ctx, 0, "user:*", 50).Iterator()
			scanned := slices.Sorted(scan.Vals(ctx))
			expect(written)(scanned, scan.Err())
		})
	}
}

func expectResult(t *testing.T, want any) func(any, error) {
	return func(got any, err error) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, error %v; want %#v", got, err, want)
		}
	}
}

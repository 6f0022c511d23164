# A stand-in for your own program: a machine part that is replaced at a set age, or when it breaks.
# Usage: sh repairs.sh AGE SEED. Its last line of output is a JSON object of numbers.
LC_ALL=C awk -v age="$1" -v seed="$2" 'BEGIN {
  srand(seed)
  while (time < 20000) {
    life = 100 * (-log(1 - rand())) ^ (1 / 3)
    if (life < age) { time += life; breakdowns++ } else { time += age; replacements++ }
  }
  printf "{\"breakdowns\": %d, \"replacements\": %d}\n", breakdowns, replacements
}'

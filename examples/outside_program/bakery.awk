# A month at a bakery that bakes `loaves` each morning. A loaf costs 1 and sells for 4, and daily
# demand is uniform from 100 to 300, so the best order is the 75% point of demand: 250.
BEGIN {
    srand(seed)
    for (day = 1; day <= 30; day++) {
        demand = 100 + 200 * rand()
        sold = demand < loaves ? demand : loaves
        profit += 4 * sold - loaves
        wasted += loaves - sold
    }
    print "baked " 30 * loaves " loaves"    # only the last line is read
    printf "{\"profit\": %.10g, \"wasted\": %.10g}\n", profit, wasted
}

//! The networks that can be fetched, with the SHA-256 of each file at the pinned commit.

use super::PublicNetwork;

/// The networks of Transportation Networks for Research that `fetch` knows.
pub const PUBLIC_NETWORKS: &[PublicNetwork] = &[
    PublicNetwork {
        folder: "SiouxFalls",
        stem: "SiouxFalls",
        factors: None,
        checksums: &[
            "ace99b24cec69c273ff0cf3d6d074110177f0cc0ae24b0c7a9f4f4cb5e27635c",
            "56f9566857f3f66730fd5c4232258d7ee3ac2931a476526331afd062f4958de7",
            "5d0b83a22ecc3ce79dabb2b2972162b78c5eda571dcb5b3687429d8397654fee",
        ],
    },
    PublicNetwork {
        folder: "Anaheim",
        stem: "Anaheim",
        factors: None,
        checksums: &[
            "99933b415e9500b13907829c37a43cfa9141714fad5af279081e28e5f9356f9a",
            "906893854cd0db4479c0b5f07678ce5616fa8e42e2b997f918c378309c66a94e",
            "eecd21c2a908b6a1c6729045ea260e96df1de026f05281d341fc281f2552cebe",
        ],
    },
    PublicNetwork {
        folder: "Barcelona",
        stem: "Barcelona",
        factors: None,
        checksums: &[
            "74ea13010beca70c641417c38bc900d6d7a2a600f23f18f76e417f7090c69bbd",
            "de485bcc423ff66c8e6601ae718255614d19099c0d0536ffcdb62972e1fcbbe1",
            "cee8df9f7930e52d5779aa6d3c14b25bcede54582c827971b5b5b3fe2f6aa345",
        ],
    },
    PublicNetwork {
        folder: "Winnipeg",
        stem: "Winnipeg",
        factors: None,
        checksums: &[
            "b7958f3a25f3d80890b2a4d5c534dc0820d1b4c8e8debb8ddbb5f9eb6f0fb593",
            "b5b8b08ca486b6213227401695fd8066db98821696513d512ddc4d9220d7397b",
            "6656dd38647f00879c31eeda533df8f34007e82cbbec03421457dfde2bae81a5",
        ],
    },
    PublicNetwork {
        folder: "Chicago-Sketch",
        stem: "ChicagoSketch",
        factors: Some((0.02, 0.04)),
        checksums: &[
            "4396bff6101cb5ad3edaf0eb5b9aec051055cb7f0d85be907d24b43f98bf0027",
            "efe68abffc4af09e344cf1e175cfc048c08f4cd8f1f5454f74371b40e8245edc",
            "068ee541d0e4d06e1e829bebc629ecf18c0f1eaf3b8239aff82de7ac3631370b",
        ],
    },
    PublicNetwork {
        folder: "Eastern-Massachusetts",
        stem: "EMA",
        factors: None,
        checksums: &[
            "c806a95307029e8f1a4415e5ac24bff392a3fb720e17ac56b960f0c2028c28ae",
            "004570cf4d191ca1cec21aae0ee304720083617475d6cef91856c3ee483037dd",
        ],
    },
    PublicNetwork {
        folder: "Berlin-Center",
        stem: "berlin-center",
        factors: None,
        checksums: &[
            "324801e4d49485cfaa3641ed54250bf1764c925e7324bf2685ecef191a1badfd",
            "f44ea3dbf376075ced1b666c7e3ec88ca3cd3edcf9ec155384f332579d2398e1",
        ],
    },
    PublicNetwork {
        folder: "Berlin-Friedrichshain",
        stem: "friedrichshain-center",
        factors: None,
        checksums: &[
            "dd195025dbaff8ef749201fa128f797fbe6ac833a75b9225018d2402961f175f",
            "015fabbe78cd274a698e478b56ce72e1b7cfd48b0dab8e248ca8e529b4220474",
        ],
    },
    PublicNetwork {
        folder: "Berlin-Mitte-Center",
        stem: "berlin-mitte-center",
        factors: None,
        checksums: &[
            "5f3c4cea156fffea2c8666287dd52abe87f1145059253932c1133c0cc6c7c313",
            "1e9d985d15cb8ebd1675f5a94a549f0e2c5a07d97f173db19ae297726473934f",
        ],
    },
    PublicNetwork {
        folder: "Berlin-Prenzlauerberg-Center",
        stem: "berlin-prenzlauerberg-center",
        factors: None,
        checksums: &[
            "1b221a5edb9f1924fc5b1ad043aa395925907962fa192f41a2534f34163e40aa",
            "6c43242eb5cde76f39a0674493b79f4c631629fc203bb11009415d300c8720da",
        ],
    },
    PublicNetwork {
        folder: "Berlin-Tiergarten",
        stem: "berlin-tiergarten",
        factors: None,
        checksums: &[
            "b6cec5bb9f15ba0d77924c6d3cf921a057ea478835610b1ae410041cc07b6038",
            "c8c78280f705aa24a2ee4884d56600088a30f899d17412203524c85ecd53552c",
        ],
    },
    PublicNetwork {
        folder: "Braess-Example",
        stem: "Braess",
        factors: None,
        checksums: &[
            "4cec6e3cd603604347c4ed3deb0de815e62241147d40932e0e962fbd26d83d01",
            "4723c01fa0ffbef3d427ba16519cabe74ece85fca67f2aa3e70446053f625423",
        ],
    },
];
